"""The parts on what people share: the shares of taste, mean ideals, groups and retests."""

import itertools
from collections.abc import Sequence

import numpy as np

from faceserver.analysis.conduct import Share
from faceserver.analysis.estimates import UNKNOWN
from faceserver.analysis.findings import Findings
from faceserver.analysis.groups import similarities
from faceserver.analysis.individual import Result
from faceserver.analysis.taste import Group, Taste
from faceserver.analysis.together import Retest
from faceserver.preference.kernel import Array
from faceserver.report import cells, labels, plots
from faceserver.report.cells import PERCENT, Line
from faceserver.report.document import Files, Gallery, Part, ShownTable
from faceserver.report.sheets import sheet
from faceserver.space.painter import Painter
from faceserver.space.pictures import cell_size


def shares_table(files: Files, findings: Findings, tastes: dict[str, Taste]) -> ShownTable:
    lines = []
    for task, results in findings.counted.items():
        taste = tastes.get(task)
        lines.append(
            [
                cells.text("Task", "task", task),
                cells.count("n", "n", len(results)),
                cells.interval("Shared by all", "shared", taste.shared if taste else UNKNOWN, PERCENT),
                cells.interval("By the group", "group", taste.group if taste and taste.group else UNKNOWN, PERCENT),
                cells.interval("By the person alone", "person", taste.person if taste else UNKNOWN, PERCENT),
                cells.interval("Beholder index", "beholder", taste.beholder if taste else UNKNOWN),
            ]
        )
    note = (
        "Shares of the true variance in utility, free of the noise in people's answers, above their 90% intervals. "
        "The beholder index is all that is not shared by all. It takes at least three people who finished."
    )
    return files.table("taste", cells.without_empty_columns(lines), title="How much is shared", note=note)


def retest_table(files: Files, findings: Findings, retests: Sequence[Retest]) -> ShownTable:
    lines = []
    for retest in retests:
        found, (first, second) = retest.reliability, retest.visits
        line = [
            cells.text("Task", "task", retest.task),
            cells.Cell(heading="Visits", text=f"{first}, {second}", values={"first": first, "second": second}),
            cells.count("n", "n", found.people),
            cells.interval("Same person", "same_person", found.same_person),
            cells.interval("Other people", "other_people", found.other_people),
        ]
        lines.append(line + cells.intervals(findings.box, found.components, [2] * findings.box.dims))
    note = (
        "The mean correlation between a person's maps on two visits, beside that between different people's: the gap "
        "is taste that is both personal and stable. For each component, the intraclass correlation of the best points. "
        "All above 90% intervals, and lowered by the noise in one visit's answers."
    )
    return files.table("retest", lines, title="Two visits of one person", note=note)


def task_parts(files: Files, findings: Findings, task: str, taste: Taste, painter: Painter | None) -> list[Part]:
    results = findings.counted[task]
    names = labels.groups([group.name for group in taste.groups])
    parts: list[Part] = [_ideals_table(files, findings, taste.groups)]
    if not np.isnan(taste.groups[0].mean_ideal.low).all():
        title = f"Mean ideal and scatter: {labels.task(findings, task)}"
        chart = plots.ideals(taste.groups, names, findings.box, labels.axes(findings.box), title)
        parts.append(files.charts({"ideals": chart}))
    parts.append(_groups_table(files, findings, results, taste.groups))
    if painter:
        parts.append(_group_faces(files, taste.groups, names, labels.task(findings, task), painter))
    return parts


def _ideals_table(files: Files, findings: Findings, groups: Sequence[Group]) -> ShownTable:
    lines, digits = [], cells.axis_digits(findings.box)
    for group in groups:
        for statistic, values in {"Mean ideal": group.mean_ideal, "Scatter": group.scatter}.items():
            who = [cells.text("Group", "group", group.name), cells.count("n", "n", group.people)]
            lines.append([*who, cells.text("", "statistic", statistic), *cells.intervals(findings.box, values, digits)])
    note = (
        "The mean of people's true ideals, and their scatter: the SD between people, without the errors of "
        "estimation. Both above 90% intervals."
    )
    return files.table("ideals", lines, title="Mean ideal and scatter", note=note)


def _groups_table(files: Files, findings: Findings, results: Sequence[Result], groups: Sequence[Group]) -> ShownTable:
    everyone, *named = groups
    lines = [_group_line(findings, everyone, results)]
    for group in named:
        members = [result for result in results if result.run.about.get("group") == group.name]
        lines.append(_group_line(findings, group, members))
    note = (
        "Similarity is the mean correlation between two members' maps, which noise lowers. The shares pool the "
        "members' trials; the last two say how often validation found a person's own ideal preferred to the average "
        "face, and to a decoy as far from the average. The CSV file has each group's best and worst point."
    )
    return files.table("groups", cells.without_empty_columns(lines), title="Groups", note=note)


def _group_line(findings: Findings, group: Group, members: Sequence[Result]) -> Line:
    evidence = [member.quality.evidence for member in members]
    consistency = [member.quality.consistency for member in members]
    pairs = _correlations(members)[np.triu_indices(len(members), 1)]
    line = [
        cells.text("Group", "group", group.name),
        cells.count("n", "n", len(members)),
        cells.number("Similarity", "similarity", pairs.mean() if len(pairs) else np.nan),
        cells.share("Predicted", "predicted", Share.pooled([one.predicted for one in evidence])),
        cells.share("Validation", "validation", Share.pooled([one.validation for one in evidence])),
        cells.share("Repeats", "repeats", Share.pooled([one.repeats for one in consistency])),
        cells.share(
            "Over average", "ideal_over_average", Share.pooled([one.ideal_over_average for one in consistency])
        ),
        cells.share("Over decoy", "ideal_over_decoy", Share.pooled([one.ideal_over_decoy for one in consistency])),
    ]
    for end, point in {"best": group.best, "worst": group.worst}.items():
        line += [cells.number(None, f"{end}_{axis}", x) for axis, x in zip(findings.box.axes, point, strict=True)]
    return line


def _group_faces(files: Files, groups: Sequence[Group], names: list[str], task: str, painter: Painter) -> Gallery:
    size = cell_size(painter)
    average = painter.face(np.zeros(painter.space.dims), size)
    rows = [[painter.face(group.worst, size), average, painter.face(group.best, size)] for group in groups]
    title = f"Each group's worst and best face: {task}"
    return files.sheets({"groups": sheet(rows, title=title, top=["Worst", "Average", "Best"], left=names)})


def _correlations(results: Sequence[Result]) -> Array:
    return similarities(np.array([result.map for result in results]))


def similarity_parts(files: Files, findings: Findings, task: str) -> list[Part]:
    results = findings.counted[task]
    if len(results) < 2:
        return []
    matrix, names = _correlations(results), [result.run.participant for result in results]
    pairs = itertools.combinations(range(len(names)), 2)
    lines = [[cells.in_file({"first": names[i], "second": names[j], "r": float(matrix[i, j])})] for i, j in pairs]
    files.csv("similarity", lines)
    note = "Correlations between posterior means over the whole box."
    if any(result.run.fitting.spec.prior == "rbf-trend" for result in results):
        note += " The prior leans towards the average face, which adds a little to each."
    title = f"Similarity between participants: {labels.task(findings, task)}"
    chart = plots.similarity(matrix, [labels.person(findings, result) for result in results], title)
    return [files.charts({"similarity": chart}, title="Similarity between participants", note=note)]
