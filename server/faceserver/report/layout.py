"""What goes on the page, and in which order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from faceserver.analysis.dataset import Box, Dataset
from faceserver.analysis.findings import Findings
from faceserver.analysis.together import Together
from faceserver.files.words import listed
from faceserver.preference.box import EDGE
from faceserver.report import differences, labels, taste
from faceserver.report.document import Chapter, Files, Gallery, Part
from faceserver.report.person_figures import PersonFigures
from faceserver.report.person_tables import PersonTables
from faceserver.report.sheets import sheet
from faceserver.space.painter import Painter
from faceserver.space.pictures import cell_size

COMPONENTS_PER_SHEET = 8


def chapters(
    files: Files, findings: Findings, overall: Together, painter: Painter | None, components: Sequence[tuple[int, int]]
) -> list[Chapter]:
    """From everyone to each person. Each table and figure is saved on the way."""
    tastes, comparisons = overall.statistics.tastes, overall.statistics.comparisons
    found = [Chapter("Shared and individual taste", [taste.shares_table(files, findings, tastes)])]
    if comparisons:
        found.append(Chapter("Contrasts", differences.parts(files, findings.box, comparisons, painter)))
    if overall.retests:
        found.append(Chapter("Test-retest reliability", [taste.retest_table(files, findings, overall.retests)]))
    if painter:
        found.append(Chapter("The face space", [_components(files, findings.box, painter)]))
    for number, task in enumerate(findings.results, 1):
        task_files = replace(files, prefix=f"task{number}-") if len(findings.results) > 1 else files
        parts = []
        if task in tastes:
            parts += taste.task_parts(task_files, findings, task, tastes[task], painter)
        parts += _people(task_files, findings, task, painter, components)
        found.append(Chapter(f"Task: {task}", parts))
    return found


def _components(files: Files, box: Box, painter: Painter) -> Gallery:
    """The paper's Figure 1."""
    title, key = "Figure 1. The components", "Each is varied alone, with the others at the mean."
    size, names = cell_size(painter), labels.axes(box)
    average = painter.face(np.zeros(box.dims), size)
    sheets = {}
    for number, start in enumerate(range(0, box.dims, COMPONENTS_PER_SHEET), 1):
        part = slice(start, start + COMPONENTS_PER_SHEET)
        low, high = ([painter.face(end * axis, size) for axis in np.eye(box.dims)[part]] for end in (-EDGE, EDGE))
        rows, left = [low, [average for _ in low], high], [f"−{EDGE:g} SD", "Mean", f"+{EDGE:g} SD"]
        name = "figure1" if number == 1 else f"figure1-{number}"
        sheets[name] = sheet(rows, title=title, top=names[part], left=left, key=key)
    return files.sheets(sheets, title=title)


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
