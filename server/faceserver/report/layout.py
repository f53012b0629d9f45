"""What goes on the page, and in which order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from faceserver.analysis.dataset import Box, Dataset
from faceserver.analysis.findings import Findings
from faceserver.analysis.together import Together
from faceserver.files.words import listed
from faceserver.preference.box import EDGE
from faceserver.report import differences, labels, taste
from faceserver.report.document import Chapter, Files, Part
from faceserver.report.person_figures import PersonFigures
from faceserver.report.person_tables import PersonTables
from faceserver.report.sheets import sheet
from faceserver.space.painter import Painter
from faceserver.space.pictures import cell_size

COMPONENTS_PER_SHEET = 8
FIGURE_1 = "Figure 1. The components"


@dataclass(frozen=True)
class OwnParts:
    """Those of one task that need no statistics over people, so that they can be made while those are worked out."""

    similarity: list[Part]
    people: list[Part]


def component_sheets(box: Box, painter: Painter) -> dict[str, Image.Image]:
    """The paper's Figure 1."""
    key = "Each is varied alone, with the others at the mean."
    size, names = cell_size(painter), labels.axes(box)
    average = painter.face(np.zeros(box.dims), size)
    sheets = {}
    for number, start in enumerate(range(0, box.dims, COMPONENTS_PER_SHEET), 1):
        part = slice(start, start + COMPONENTS_PER_SHEET)
        low, high = ([painter.face(end * axis, size) for axis in np.eye(box.dims)[part]] for end in (-EDGE, EDGE))
        rows, left = [low, [average for _ in low], high], [f"−{EDGE:g} SD", "Mean", f"+{EDGE:g} SD"]
        name = "figure1" if number == 1 else f"figure1-{number}"
        sheets[name] = sheet(rows, title=FIGURE_1, top=names[part], left=left, key=key)
    return sheets


def own_parts(
    files: Files, findings: Findings, painter: Painter | None, components: Sequence[tuple[int, int]]
) -> dict[str, OwnParts]:
    return {
        task: OwnParts(
            similarity=taste.similarity_parts(task_files, findings, task),
            people=_people(task_files, findings, task, painter, components),
        )
        for task, task_files in _by_task(files, findings).items()
    }


def chapters(
    files: Files,
    findings: Findings,
    overall: Together,
    painter: Painter | None,
    space: dict[str, Image.Image],
    own: dict[str, OwnParts],
) -> list[Chapter]:
    """From everyone to each person. Each table and figure is saved on the way."""
    tastes, comparisons = overall.statistics.tastes, overall.statistics.comparisons
    found = [Chapter("Shared and individual taste", [taste.shares_table(files, findings, tastes)])]
    if comparisons:
        found.append(Chapter("Contrasts", differences.parts(files, findings.box, comparisons, painter)))
    if overall.retests:
        found.append(Chapter("Test-retest reliability", [taste.retest_table(files, findings, overall.retests)]))
    if space:
        found.append(Chapter("The face space", [files.sheets(space, title=FIGURE_1)]))
    for task, task_files in _by_task(files, findings).items():
        parts = taste.task_parts(task_files, findings, task, tastes[task], painter) if task in tastes else []
        found.append(Chapter(f"Task: {task}", parts + own[task].similarity + own[task].people))
    return found


def _by_task(files: Files, findings: Findings) -> dict[str, Files]:
    if len(findings.results) == 1:
        return dict.fromkeys(findings.results, files)
    return {task: replace(files, prefix=f"task{number}-") for number, task in enumerate(findings.results, 1)}


def _people(
    files: Files, findings: Findings, task: str, painter: Painter | None, components: Sequence[tuple[int, int]]
) -> list[Part]:
    tables, figures = PersonTables(files, findings, task), PersonFigures(files, findings, task)
    parts: list[Part] = [tables.quality(), tables.best(), figures.best_points(), tables.importance()]
    parts += figures.contours(components)
    if painter:
        parts.append(figures.ladders(painter))
    parts.append(tables.grid())
    return parts


def warnings(dataset: Dataset, findings: Findings, excluded: Sequence[str]) -> list[str]:
    lines = []
    if dataset.pilot:
        lines.append("These are pilot sessions.")
    if excluded:
        lines.append(f"Excluded by the researcher (--exclude): {', '.join(excluded)}.")
    if findings.dropped:
        lines.append(f"Excluded for being flagged (--exclude-flagged): {', '.join(findings.dropped)}.")
    return lines


def absences(dataset: Dataset) -> list[str]:
    silent: dict[str, list[str]] = {}
    for run in dataset.runs:
        if not run.has_answers:
            who = run.participant if run.visit == 1 else f"{run.participant} (visit {run.visit})"
            silent.setdefault(run.task, []).append(who)
    return [
        f"Left out of task {task}, with no answer to a main trial: {listed(people)}." for task, people in silent.items()
    ]
