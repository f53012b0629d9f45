"""One participant's results in one task."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from facecommon.errors import FacelabError
from faceserver.analysis.conduct import Conduct
from faceserver.analysis.dataset import Model, Run
from faceserver.analysis.evidence import Evidence, replay
from faceserver.preference import Learner
from faceserver.preference.grid import GridTooLarge
from faceserver.preference.kernel import Array

GRID_POINTS = 9
SAMPLE_SIZE = 200_000  # stands in for the grid where that is too large
MAP_SIZE = 2048
UNDETERMINED = 0.75  # of the range
LEVELS = ("Minimum", "25%", "Median", "75%", "Maximum")


@dataclass(frozen=True)
class Result:
    run: Run
    learner: Learner
    conduct: Conduct
    evidence: Evidence
    interval: tuple[Array, Array]
    error: Array  # (dims,) the SD of where the best point may be
    importance: Array  # (dims,) shares that sum to 1
    utilities: Array  # (5,) the posterior mean's quantiles over the grid
    variances: Array  # (3,) the posterior variance's minimum, mean and maximum there
    sampled: bool  # those two come from a sample, not from the grid
    ladder: Array  # (5, dims) a point for each of LEVELS
    map: Array  # the posterior mean at `map_points`

    @property
    def best(self) -> Array:
        return np.asarray(self.ladder[-1])

    @property
    def undetermined(self) -> list[bool]:
        width = (self.interval[1] - self.interval[0]) / (self.learner.highs - self.learner.lows)
        return [bool(share > UNDETERMINED) for share in width]

    @property
    def on_boundary(self) -> list[bool]:
        place = (self.best - self.learner.lows) / (self.learner.highs - self.learner.lows)
        return [bool(min(share, 1 - share) < 1e-3) for share in place]

    @property
    def flags(self) -> list[str]:
        return [
            *["unfinished"] * (not self.run.finished),
            *["no evidence of preference"] * (not self.evidence.found),
            *self.conduct.flags,
        ]


@cache
def map_points(model: Model, count: int = MAP_SIZE) -> Array:
    """The same for everyone, so that maps can be compared."""
    return np.random.default_rng(0).uniform(model.lows, model.highs, (count, len(model.lows)))


def analyse(model: Model, job: tuple[Run, Path | None]) -> Result:
    """With a path, the whole grid is saved there too."""
    run, grid_file = job
    learner = Learner(len(model.lows), (model.lows, model.highs), model.protocol)
    evidence = replay(learner, run.trials)
    try:
        mean, variance = learner.grid(GRID_POINTS, np.float32)
    except GridTooLarge as error:
        if grid_file:
            raise FacelabError(f"Leave out --grids: {error}.") from None
        mean, variance = learner.predict(map_points(model, SAMPLE_SIZE))
    if grid_file:
        np.savez(grid_file, mean=mean, variance=variance, axes=np.linspace(model.lows, model.highs, GRID_POINTS).T)
    ordered = mean.ravel()
    ordered.sort()
    utilities = ordered[np.linspace(0, len(ordered) - 1, len(LEVELS)).round().astype(int)]
    points = map_points(model)
    values = learner.mean(points)
    return Result(
        run, learner, Conduct.of(run.trials), evidence, learner.best_interval(), learner.plausible_bests().std(0),
        _importance(learner, points, values), utilities, np.array([variance.min(), variance.mean(), variance.max()]),
        mean.size != GRID_POINTS**learner.dims, _ladder(learner, utilities[1:-1]), values,
    )  # fmt: skip


def _ladder(learner: Learner, quartiles: Array) -> Array:
    """The worst point, the best, and between them the first point on the straight line to reach each quartile."""
    line = np.linspace(learner.worst(), learner.best(), 2001)
    steps = np.searchsorted(np.maximum.accumulate(learner.mean(line)), quartiles).clip(max=len(line) - 1)
    return np.asarray(line[[0, *steps, -1]])


def _importance(learner: Learner, points: Array, values: Array) -> Array:
    """Total Sobol indices: how much the utility changes when one component alone is drawn anew."""
    others = np.roll(points, 1, axis=0)
    changed = np.array([learner.mean(np.where(axis, others, points)) for axis in np.eye(learner.dims)])
    effects = np.square(changed - values).mean(1)
    return np.asarray(effects / max(effects.sum(), 1e-300))
