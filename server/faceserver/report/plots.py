"""The report's charts, at the width of a journal's page."""

import io
import math
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from faceserver.preference.kernel import Array

if TYPE_CHECKING:
    from faceserver.analysis.dataset import Box
    from faceserver.analysis.individual import Result
    from faceserver.analysis.taste import Group

COLOURS = ("#23608f", "#d1731f", "#3d8f5f")
JOURNAL_INCHES = 7.0
TEXT_POINTS, TITLE_POINTS = 8, 9.5
PNG_DPI = 240
CONTOUR_STEPS = 31
MAX_LABELLED = 45  # rows of the similarity matrix


def new_figure(width: float, height: float, *, arranged: bool = True) -> Figure:
    matplotlib.rcParams["font.size"] = TEXT_POINTS
    matplotlib.rcParams["text.parse_math"] = False  # an ID with a $ in it stays text
    # Without `compress`, the labels of square panels collide or are cut off.
    return Figure((width, height), layout=ConstrainedLayoutEngine(h_pad=0.07, compress=True) if arranged else None)


def png(figure: Figure) -> bytes:
    """Leaves the figure laid out. While it has an engine, each `savefig` lays it out and draws it twice."""
    figure.set_dpi(PNG_DPI)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=PNG_DPI, pil_kwargs={"compress_level": 2})
    return buffer.getvalue()


def svg(figure: Figure) -> bytes:
    """Letters become outlines, so that the file needs no font."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()


def wrapped(text: str, inches: float, points: float = TEXT_POINTS) -> str:
    """A letter of a wide script may take the room of two."""
    room = inches * 72 / (0.66 * points)
    wide = sum(ord(letter) > 0x2E7F for letter in text)
    return textwrap.fill(text, max(12, int(room - min(wide, room / 2))))


def best_points(results: Sequence[Result], labels: Sequence[str], box: Box, names: Sequence[str], title: str) -> Figure:
    figure, panels = _panel_per_axis(box, names, labels, row_inches=0.16)
    rows = np.arange(len(results))
    best = np.array([result.best for result in results])
    intervals = np.array([result.interval for result in results])
    undetermined = np.array([result.undetermined for result in results])
    for axis, axes in enumerate(panels):
        axes.hlines(rows, intervals[:, 0, axis], intervals[:, 1, axis], COLOURS[0], lw=3, alpha=0.3)
        fills = np.where(undetermined[:, axis], "white", COLOURS[0])
        axes.scatter(best[:, axis], rows, 12, facecolors=fills, edgecolors=COLOURS[0], zorder=3)
    return _captioned(figure, title, "Bars: 90% intervals. Open circles: undetermined." + _flag_key(labels))


def ideals(groups: Sequence[Group], labels: Sequence[str], box: Box, names: Sequence[str], title: str) -> Figure:
    figure, panels = _panel_per_axis(box, names, labels, row_inches=0.28)
    for axis, axes in enumerate(panels):
        for row, group in enumerate(groups):
            mean, scatter = group.mean_ideal.estimate[axis], group.scatter.estimate[axis]
            axes.hlines(row, mean - scatter, mean + scatter, COLOURS[0], lw=9, alpha=0.2)
            axes.hlines(row, group.mean_ideal.low[axis], group.mean_ideal.high[axis], COLOURS[0], lw=1.5)
            axes.scatter(mean, row, 12, COLOURS[0], zorder=3)
    return _captioned(figure, title, "Lines: 90% intervals of the mean. Pale bars: ±1 true SD between people.")


def contours(
    results: Sequence[Result],
    labels: Sequence[str],
    box: Box,
    pair: tuple[int, int],
    names: Sequence[str],
    title: str,
) -> Figure:
    """The paper's Figure 2. The panels are squares on one pair of axes, which is many times quicker to draw."""
    columns = min(len(results), 4 if max(map(len, labels)) > 14 else 5)
    rows = math.ceil(len(results) / columns)
    across, down = 1.12, 1.2
    width = min(JOURNAL_INCHES, 2.2 + 1.6 * columns)
    figure = new_figure(width, 1.25 + rows * down * (width - 1.4) / (columns * across))
    axes = figure.subplots()
    unit = np.linspace(0, 1, CONTOUR_STEPS)
    lows, spans = np.array(box.lows)[list(pair)], np.subtract(box.highs, box.lows)[list(pair)]
    for number, (result, label) in enumerate(zip(results, labels, strict=True)):
        x, y = number % columns * across, -(number // columns) * down
        below = _below_best(result, box, pair)
        filled = axes.contourf(x + unit, y + unit, below, np.linspace(-3, 0, 13), cmap="viridis", extend="min")
        star_x, star_y = (result.best[list(pair)] - lows) / spans
        axes.plot(x + star_x, y + star_y, "*", color="white", markeredgecolor="black", markersize=9, clip_on=False)
        axes.text(x + 0.5, y + 1.05, label, ha="center", va="bottom", fontsize=7)

    places = (0.0, 0.5, 1.0)
    x_ticks, y_ticks = (
        [f"{low + place * span:.3g}" for place in places] for low, span in zip(lows, spans, strict=True)
    )
    axes.set_xticks([column * across + place for column in range(columns) for place in places], x_ticks * columns)
    axes.set_yticks([place - row * down for row in range(rows) for place in places], y_ticks * rows)
    for tick, side in zip(axes.get_xticklabels(), ["left", "center", "right"] * columns, strict=True):
        tick.set_horizontalalignment(side)  # type: ignore[arg-type]
    axes.set(xlim=(0, (columns - 1) * across + 1), ylim=((1 - rows) * down, 1), aspect="equal", frame_on=False)
    axes.set(xlabel=names[pair[0]], ylabel=names[pair[1]])
    figure.colorbar(filled, ax=axes, label="Utility below the best (SD)", ticks=[-3, -2, -1, 0], aspect=12 * rows)
    key = "Other components are held at the participant's best point, which the star marks."
    return _captioned(figure, title, key + _flag_key(labels))


def similarity(matrix: Array, labels: Sequence[str], title: str) -> Figure:
    side = min(JOURNAL_INCHES, 4.2 + 0.12 * len(labels))
    figure = new_figure(side, side)
    axes = figure.subplots()
    image = axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1)
    key = "Participants are in the order of Table 1."
    if len(labels) <= MAX_LABELLED:
        axes.set_xticks(range(len(labels)), labels, rotation=90, fontsize=7)
        axes.set_yticks(range(len(labels)), labels, fontsize=7)
        key += _flag_key(labels)
    figure.colorbar(image, label="Correlation between maps", shrink=0.8)
    return _captioned(figure, title, key)


def _below_best(result: Result, box: Box, pair: tuple[int, int]) -> Array:
    """The posterior mean over two axes, in SD below its top."""
    x, y = np.meshgrid(*(np.linspace(box.lows[axis], box.highs[axis], CONTOUR_STEPS) for axis in pair))
    points = np.tile(result.best, (x.size, 1))
    points[:, pair] = np.column_stack([x.ravel(), y.ravel()])
    values = result.informed.mean(points).reshape(x.shape)
    return np.asarray((values - values.max()) / max(result.grid.spread, 1e-12))


def _panel_per_axis(
    box: Box, names: Sequence[str], labels: Sequence[str], row_inches: float
) -> tuple[Figure, list[Axes]]:
    """Each panel spans its axis, and has a row for each label."""
    columns = min(box.dims, 8)
    lines = math.ceil(box.dims / columns)
    figure = new_figure(min(JOURNAL_INCHES, 2.4 + 1.5 * columns), 0.75 + lines * (0.75 + row_inches * len(labels)))
    panels = list(figure.subplots(lines, columns, squeeze=False).flat)
    for axes in panels[box.dims :]:
        axes.set_axis_off()
    for axis, axes in enumerate(panels[: box.dims]):
        low, high = box.lows[axis], box.highs[axis]
        middle, margin = (low + high) / 2, (high - low) / 12
        axes.axvline(middle, color="#dddddd", lw=1, zorder=0)
        axes.set(xlim=(low - margin, high + margin), ylim=(len(labels) - 0.4, -0.6), yticks=[])
        axes.set_title(wrapped(names[axis], 5.5 / columns, 7), fontsize=7)
        axes.set_xticks([low, high], [f"{low:.3g}", f"{high:.3g}"], fontsize=7)
        if axis % columns == 0:
            axes.set_yticks(range(len(labels)), labels, fontsize=7)
    return figure, panels[: box.dims]


def _captioned(figure: Figure, title: str, key: str) -> Figure:
    width = figure.get_figwidth()
    figure.suptitle(wrapped(title, width, TITLE_POINTS), x=0.01, ha="left", fontsize=TITLE_POINTS, weight="bold")
    figure.supxlabel(wrapped(key, width), x=0.01, ha="left", fontsize=TEXT_POINTS)
    return figure


def _flag_key(labels: Sequence[str]) -> str:
    return " * Flagged; Table 1 says why." if any(label.endswith("*") for label in labels) else ""
