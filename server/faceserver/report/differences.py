"""The parts on how tastes differ: each contrast's test, its components and its faces."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from faceserver.analysis.contrasts import Contrast
from faceserver.analysis.dataset import Box
from faceserver.analysis.permutation import ALPHA
from faceserver.analysis.population import Comparison
from faceserver.report import cells
from faceserver.report.cells import Cell, Line
from faceserver.report.document import Files, Gallery, Part, ShownTable
from faceserver.report.fonts import writable
from faceserver.report.sheets import sheet
from faceserver.space.painter import Painter
from faceserver.space.pictures import cell_size

MAX_DRAWN = 24


def parts(files: Files, box: Box, comparisons: Sequence[Comparison], painter: Painter | None) -> list[Part]:
    found: list[Part] = [_tests_table(files, comparisons), _components_table(files, box, comparisons)]
    drawable = {number: one for number, one in enumerate(comparisons, 1) if _has_faces(one)}
    if painter and drawable:
        found.append(_faces(files, drawable, painter))
    return found


def described(contrast: Contrast) -> str:
    first, second, scope = contrast.first, contrast.second, contrast.scope
    match contrast.kind:
        case "tasks":
            return f"Task {first} and task {second}"
        case "group by task":
            return f"Groups {first} and {second}, in their change from {scope}"
        case "number":
            return f"Along {first}, in {scope}"
        case _ if contrast.column == "group":
            return f"Groups {first} and {second}, in {scope}"
        case _:
            return f"By {contrast.column}: {first} and {second}, in {scope}"


def _verdict(comparison: Comparison) -> str:
    if math.isnan(comparison.p):
        return "too few people to test"
    if not comparison.can_be_significant:
        return "no result could be significant with so few people"
    if comparison.p_holm < ALPHA:
        return "tastes differ"
    return "no difference shown"


def _which(number: int, contrast: Contrast) -> Line:
    return [
        Cell(heading="No.", text=str(number)),
        Cell(heading="Contrast", text=described(contrast), is_text=True),
        cells.in_file({"first": contrast.first, "second": contrast.second, "in": contrast.scope}),
    ]


def _kind(number: int, contrast: Contrast) -> Cell:
    return cells.in_file({"kind": contrast.kind, "column": contrast.column, "contrast": number})


def _tests_table(files: Files, comparisons: Sequence[Comparison]) -> ShownTable:
    lines = []
    for number, comparison in enumerate(comparisons, 1):
        first, second = comparison.contrast.sizes
        sizes = str(first) if comparison.contrast.kind in ("tasks", "number") else f"{first} and {second}"
        verdict = cells.text("Result", "result", _verdict(comparison), warn=not comparison.can_be_significant)
        limits = {"exact": comparison.exact, "smallest_p": comparison.smallest_p}
        lines.append(
            [
                *_which(number, comparison.contrast),
                Cell(heading="n", text=sizes, values={"n_first": first, "n_second": second}),
                cells.number("Correlation", "correlation", comparison.correlation),
                replace(cells.p_value("p", "p", comparison.p), below="exact" if comparison.exact else ""),
                cells.p_value("p (Holm)", "p_holm", comparison.p_holm),
                replace(verdict, strong=comparison.p_holm < ALPHA),
                cells.in_file(limits | {"can_be_significant": comparison.can_be_significant}),
                _kind(number, comparison.contrast),
            ]
        )
    note = (
        "One overall test for each contrast. Holm's correction is among the contrasts of one kind and column. The "
        "correlation is between the two sides' true mean maps: 1 is the same taste."
    )
    return files.table("contrasts", lines, title="Do tastes differ?", note=note)


def _components_table(files: Files, box: Box, comparisons: Sequence[Comparison]) -> ShownTable:
    lines = []
    for number, comparison in enumerate(comparisons, 1):
        digits = cells.axis_digits(box)
        if comparison.contrast.kind == "number":  # a slope may be of any size
            widths = comparison.differences.high - comparison.differences.low
            digits = [cells.digits_for(10 * width) if width > 0 else 2 for width in widths]
        line = _which(number, comparison.contrast)
        differences = cells.intervals(box, comparison.differences, digits)
        for name, cell, p in zip(box.axes, differences, comparison.component_p, strict=True):
            line += [replace(cell, strong=bool(p < ALPHA)), cells.p_value(None, f"{name}_p", p)]
        lines.append([*line, _kind(number, comparison.contrast)])
    note = (
        "The second side's mean ideal minus the first's, above its 90% interval. For a change between tasks, the "
        "second group's change minus the first's; along a number, the change for each unit of it. "
        f"Bold: p < {ALPHA}, adjusted for the number of components."
    )
    return files.table("contrast-components", lines, title="How they differ", note=note)


def _has_faces(comparison: Comparison) -> bool:
    return not math.isnan(comparison.p) and all(np.isfinite(point).all() for _, point in comparison.points)


def _faces(files: Files, comparisons: dict[int, Comparison], painter: Painter) -> Gallery:
    clearest = sorted(comparisons, key=lambda number: comparisons[number].p)[:MAX_DRAWN]
    sheets = {}
    for number in sorted(clearest):
        comparison = comparisons[number]
        faces = [painter.face(point, cell_size(painter)) for _, point in comparison.points]
        sides = [writable(label, f"Side {side}", room=48) for side, (label, _) in enumerate(comparison.points, 1)]
        title = f"{number}. {writable(described(comparison.contrast), 'Contrast', room=160)}"
        key = f"{_verdict(comparison).capitalize()} (Holm's p: {cells.written_p(comparison.p_holm)})."
        sheets[f"contrast-{number}"] = sheet([faces], title=title, top=sides, key=key)
    note = "Each side's best face. Two faces always differ a little: the test says whether the tastes do."
    if len(comparisons) > MAX_DRAWN:
        note += f" These are the {MAX_DRAWN} contrasts with the smallest p."
    return files.sheets(sheets, title="The faces side by side", note=note)
