"""The figures of one task that show each participant and visit."""

import gc
import textwrap
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
from PIL import Image
from rich.progress import track

from faceserver.analysis.findings import Findings, file_label
from faceserver.analysis.individual import Result
from faceserver.analysis.surface import LEVELS
from faceserver.report import labels, plots
from faceserver.report.document import Files, Gallery, PageImage
from faceserver.report.sheets import sheet, strip
from faceserver.space.painter import Painter
from faceserver.space.pictures import cell_size

# As many as fit a page.
ROWS_PER_CHART = 45
PANELS_PER_CHART = 20
ROWS_PER_SHEET = 9

DRAWING_THREADS = 2


class PersonFigures:
    def __init__(self, files: Files, findings: Findings, task: str) -> None:
        self._files, self._findings = files, findings
        self._results = findings.results[task]
        self._labels = [labels.person(findings, result) for result in self._results]
        self._axes = labels.axes(findings.box)
        self._task = labels.task(findings, task)

    def best_points(self) -> Gallery:
        title = f"Each participant's best point: {self._task}"
        charts = {
            name: plots.best_points(self._results[part], self._labels[part], self._findings.box, self._axes, title)
            for name, part in self._parts("best-points", ROWS_PER_CHART)
        }
        return self._files.charts(charts)

    def contours(self, components: Sequence[tuple[int, int]]) -> list[Gallery]:
        """`components` are counted from 1. Without any, the two that mattered most are shown."""
        if components:
            return [self._contours((first - 1, second - 1), "") for first, second in components]
        if self._findings.box.dims < 2:
            return []
        importance = np.mean([result.importance.shares for result in self._results], axis=0)
        first, second = sorted(np.argsort(-importance)[:2].tolist())
        return [self._contours((first, second), "These two components mattered most on average.")]

    def ladders(self, painter: Painter) -> Gallery:
        """The page has a card for each person, and the files have them in rows."""
        title = "Figure 3. From the least to the most preferred face"
        key = "Each is the first face to reach that quantile of utility on the line from the minimum to the maximum."
        pictures, saved = [], []
        # Drawing a face and compressing a sheet both leave the interpreter free.
        with ThreadPoolExecutor(DRAWING_THREADS) as pool:
            for name, part in track(self._parts("figure3", ROWS_PER_SHEET), "Drawing faces"):
                results = self._results[part]
                rows = list(pool.map(partial(_ladder, painter), results))
                left = [_with_flags(label, result) for label, result in zip(self._labels[part], results, strict=True)]
                image = sheet(rows, title=f"{title}: {self._task}", top=LEVELS, left=left, key=key)
                saved.append(pool.submit(self._files.sheet, name, image))
                pictures += [self._card(result, faces) for result, faces in zip(results, rows, strict=True)]
                gc.collect(1)  # a figure is a cycle of objects, and holds on to all its pixels
        files = [file.result() for file in saved]
        return Gallery(title=title, note=key, pictures=pictures, files=files, columns=LEVELS)

    def _card(self, result: Result, faces: Sequence[Image.Image]) -> PageImage:
        name = f"faces-{file_label(self._findings.numbers[result.run.participant], result.run.visit)}"
        return replace(
            self._files.picture(name, strip(faces)),
            caption=labels.person_in_full(self._findings, result),
            warning="; ".join(result.flags),
            anchor=f"{self._files.prefix}{name}",
        )

    def _contours(self, pair: tuple[int, int], note: str) -> Gallery:
        box = self._findings.box
        title = f"Figure 2. Posterior mean utility: {self._task}"
        gallery = Gallery(
            title=f"Figure 2. Posterior mean on {box.titles[pair[0]]} and {box.titles[pair[1]]}", note=note, pictures=[]
        )
        for name, part in track(
            self._parts(f"figure2-{pair[0] + 1}-{pair[1] + 1}", PANELS_PER_CHART), "Drawing contours"
        ):
            chart = plots.contours(self._results[part], self._labels[part], box, pair, self._axes, title)
            drawn = self._files.charts({name: chart})
            gallery.pictures.extend(drawn.pictures)
            gallery.files.extend(drawn.files)
        return gallery

    def _parts(self, name: str, size: int) -> list[tuple[str, slice]]:
        starts = range(0, len(self._results), size)
        return [(f"{name}-{number}", slice(start, start + size)) for number, start in enumerate(starts, 1)]


def _ladder(painter: Painter, result: Result) -> list[Image.Image]:
    return [painter.face(point, cell_size(painter)) for point in result.grid.ladder]


def _with_flags(label: str, result: Result) -> str:
    if not result.flags:
        return label
    reasons = textwrap.fill("; ".join(result.flags), 24, max_lines=4, placeholder=" …")
    return f"{label.removesuffix(' *')}\n{reasons}"
