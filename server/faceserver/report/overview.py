"""The first screen: what people liked, how much they agree, whether tastes differ, and whose data is doubtful."""

import math
from dataclasses import dataclass, replace

import numpy as np

from faceserver.analysis.findings import Findings
from faceserver.analysis.permutation import ALPHA
from faceserver.analysis.taste import Group
from faceserver.analysis.together import Together
from faceserver.files.words import counted, listed
from faceserver.report import cells, differences
from faceserver.report.cells import PERCENT
from faceserver.report.document import Files, PageImage
from faceserver.space.painter import Painter

FACE_PX = 384
MAX_FACES = 6
MAX_LINES = 4
NAMED_COMPONENTS = 4


@dataclass(frozen=True, kw_only=True)
class Mention:
    """A person, with links to their lines."""

    name: str
    anchor: str
    flags: str


@dataclass(frozen=True, kw_only=True)
class Overview:
    counts: str
    faces: list[PageImage]
    likes: list[str]  # in words, where there are no faces
    agreement: list[str]
    differences: list[str]
    people: list[Mention]


def overview(files: Files, findings: Findings, overall: Together, painter: Painter | None) -> Overview:
    shown = _groups_to_show(overall)
    faces, likes = [], []
    if painter:
        for number, (caption, group) in enumerate(shown, 1):
            picture = replace(files, embeds=True).picture(f"best-{number}", painter.face(group.best, FACE_PX))
            faces.append(replace(picture, caption=caption))
    else:
        likes = [f"{caption}: {_in_words(findings, group)}." for caption, group in shown]
    if not shown:
        likes = ["Nobody has finished a task yet. Each person's results so far are below."]
    return Overview(
        counts=_counts(findings),
        faces=faces,
        likes=likes,
        agreement=_agreement(findings, overall),
        differences=_differences(overall),
        people=_people(findings),
    )


def _counts(findings: Findings) -> str:
    tasks = []
    for task, results in findings.results.items():
        with_taste = {result.run.participant for result in results if result.quality.evidence.found}
        tasks.append(f"{task}: {len(findings.counted[task])} finished, evidence of a preference in {len(with_taste)}")
    return f"{counted(len(findings.numbers), 'participant')}. {'; '.join(tasks)}."


def _groups_to_show(overall: Together) -> list[tuple[str, Group]]:
    tastes = overall.statistics.tastes
    shown = [(task, group) for task, taste in tastes.items() for group in taste.groups]
    if len(shown) > MAX_FACES:
        shown = [(task, taste.groups[0]) for task, taste in tastes.items()]
    return [(f"{task}: {group.name} (n\u00a0=\u00a0{group.people})", group) for task, group in shown]


def _in_words(findings: Findings, group: Group) -> str:
    """The components on which the best point lies furthest from the middle."""
    box = findings.box
    offsets = np.abs((group.best - box.lows) / np.subtract(box.highs, box.lows) - 0.5)
    digits = cells.axis_digits(box)
    axes = sorted(np.argsort(-offsets)[:NAMED_COMPONENTS])
    return "best at " + listed(
        [f"{box.titles[axis]} = {cells.written(group.best[axis], digits[axis])}" for axis in axes]
    )


def _agreement(findings: Findings, overall: Together) -> list[str]:
    lines = []
    for task in findings.results:
        taste = overall.statistics.tastes.get(task)
        if taste is None or math.isnan(taste.shared.estimate):
            lines.append(f"{task}: too few people to tell.")
            continue
        shared, low, high = (
            cells.written(x, PERCENT) for x in (taste.shared.estimate, taste.shared.low, taste.shared.high)
        )
        lines.append(f"{task}: {shared} of taste is shared by all ({low} to {high}).")
    return lines


def _differences(overall: Together) -> list[str]:
    comparisons = overall.statistics.comparisons
    if not comparisons:
        return ["There are no groups, tasks or covariates to compare."]
    found = sorted((one for one in comparisons if one.p_holm < ALPHA), key=lambda one: one.p_holm)
    lines = [
        f"Yes. {differences.described(one.contrast)} (Holm's p: {cells.written_p(one.p_holm)})."
        for one in found[:MAX_LINES]
    ]
    if len(found) > MAX_LINES:
        lines.append(f"Also in {counted(len(found) - MAX_LINES, 'further contrast')}.")
    hopeless = sum(not one.can_be_significant for one in comparisons)
    rest = len(comparisons) - len(found) - hopeless
    if rest:
        lines.append(f"No difference was shown in {counted(rest, 'contrast')}.")
    if hopeless:
        lines.append(f"In {counted(hopeless, 'contrast')}, no result could be significant with so few people.")
    return lines


def _people(findings: Findings) -> list[Mention]:
    flags: dict[str, list[str]] = {name: [] for name in findings.numbers}
    for results in findings.results.values():
        for result in results:
            flags[result.run.participant] += result.flags
    return [
        Mention(name=f"{number}. {name}", anchor=f"no{number}", flags="; ".join(dict.fromkeys(flags[name])))
        for name, number in findings.numbers.items()
    ]
