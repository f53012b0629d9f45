"""A posterior over the paper's grid: its quartiles and extremes, and a point for each."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facecommon.errors import FacelabError
from faceserver.preference import Learner
from faceserver.preference.grid import GridTooLarge
from faceserver.preference.kernel import Array

GRID_POINTS = 9
SAMPLE_SIZE = 2**14  # puts a quartile within about 0.01 SD of the whole grid's
VARIANCE_SAMPLE_SIZE = 2**12
CLIMBERS = 6
LEVELS = ("Minimum", "25%", "Median", "75%", "Maximum")


@dataclass(frozen=True, kw_only=True)
class GridSummary:
    utilities: Array  # (5,) the posterior mean at each of LEVELS
    variances: Array  # (3,) the posterior variance's minimum, mean and maximum
    spread: float  # the posterior mean's SD
    sampled: bool  # from a sample of the grid's points and a search for the extremes, not from all of them
    ladder: Array  # (5, dims) a point for each of LEVELS


def summarise_grid(learner: Learner, save_to: Path | None = None) -> GridSummary:
    """With a path, the whole grid is computed and saved there."""
    ends = np.stack([learner.worst(), learner.best()])
    sampled = save_to is None and GRID_POINTS**learner.dims > SAMPLE_SIZE
    sample = _sample(learner)
    if sampled:
        means = learner.mean(sample)
        utilities, variances = _from_sample(learner, sample, means, ends)
    else:
        means = learner.mean(sample[:VARIANCE_SAMPLE_SIZE])
        utilities, variances = _from_whole_grid(learner, save_to)

    # Between the ends, the first point on the straight line to reach each quartile.
    line = np.linspace(ends[0], ends[1], 2001)
    reached = np.maximum.accumulate(learner.mean(line))
    steps = np.searchsorted(reached, utilities[1:-1]).clip(max=len(line) - 1)
    spread = float(means[:VARIANCE_SAMPLE_SIZE].std())
    return GridSummary(
        spread=spread, utilities=utilities, variances=variances, sampled=sampled, ladder=line[[0, *steps, -1]]
    )


def _axes(learner: Learner) -> Array:
    """(dims, GRID_POINTS)"""
    return np.linspace(learner.lows, learner.highs, GRID_POINTS).T


def _sample(learner: Learner) -> Array:
    steps = np.random.default_rng(0).integers(GRID_POINTS, size=(SAMPLE_SIZE, learner.dims))
    return np.asarray(_axes(learner)[np.arange(learner.dims), steps])


def _from_whole_grid(learner: Learner, save_to: Path | None) -> tuple[Array, Array]:
    try:
        mean, variance = learner.grid(GRID_POINTS, np.float32)
    except GridTooLarge as error:
        raise FacelabError(f"Leave out --grids: {error}.") from None
    if save_to:
        np.savez(save_to, mean=mean, variance=variance, axes=_axes(learner))
    ordered = mean.ravel()
    ordered.sort()  # in place, since a copy is as large
    ranks = np.linspace(0, len(ordered) - 1, len(LEVELS)).round().astype(int)
    return ordered[ranks].astype(float), np.array([variance.min(), variance.mean(), variance.max()], float)


def _from_sample(learner: Learner, sample: Array, mean: Array, ends: Array) -> tuple[Array, Array]:
    axes = _axes(learner)
    _, variance = learner.predict(sample[:VARIANCE_SAMPLE_SIZE])
    nearest_to_ends = axes[np.arange(learner.dims), np.abs(ends[:, :, None] - axes).argmin(axis=2)]

    def extremes(function: Callable[[Array], Array], values: Array) -> tuple[float, float]:
        order = np.argsort(values)
        lowest = -_climb(lambda points: -function(points), np.vstack([sample[order[:CLIMBERS]], nearest_to_ends]), axes)
        highest = _climb(function, np.vstack([sample[order[-CLIMBERS:]], nearest_to_ends]), axes)
        return lowest, highest

    worst, best = extremes(learner.mean, mean)
    least, most = extremes(lambda points: learner.predict(points)[1], variance)
    quartiles = np.quantile(mean, [0.25, 0.5, 0.75])
    return np.array([worst, *quartiles, best]), np.array([least, variance.mean(), most])


def _climb(function: Callable[[Array], Array], starts: Array, axes: Array) -> float:
    """The highest value reached from any start, by moving to the best grid point along one axis at a time."""
    points, dims = starts, len(axes)
    moved_axis = np.repeat(np.eye(dims, dtype=bool), GRID_POINTS, axis=0)  # (moves, dims)
    heights, highest = function(points), -np.inf
    while len(points):
        highest = max(highest, heights.max())
        moves = np.where(moved_axis, axes.reshape(-1, 1), points[:, None])  # (starts, moves, dims)
        values = function(moves.reshape(-1, dims)).reshape(len(points), -1)
        rose = values.max(axis=1) > heights + 1e-9
        points, first = np.unique(moves[rose, values[rose].argmax(axis=1)], axis=0, return_index=True)
        heights = values[rose].max(axis=1)[first]
    return float(highest)
