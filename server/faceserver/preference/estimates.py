"""What can be read off a learner."""

import math
from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.special import ndtr

from faceserver.preference import outcomes
from faceserver.preference.bounds import Bounds
from faceserver.preference.fit import DRAWS, Fit
from faceserver.preference.grid import PosteriorGrid
from faceserver.preference.kernel import Array
from faceserver.preference.likelihoods import ratings
from faceserver.preference.likelihoods.base import LAPSE
from faceserver.preference.posterior import Posterior
from faceserver.preference.search import extreme
from faceserver.preference.specification import MAX_TOLD_OPTIONS, ModelSpec
from faceserver.preference.surfaces import MeanWeights, Surfaces
from faceserver.preference.threads import one_thread

CHUNK = 1024


class Estimates(ABC):
    """The half of `Learner` that changes nothing. Points go in and come out in the caller's units."""

    dims: int
    levels: int | None
    model: ModelSpec
    _bounds: Bounds
    _recalled: Surfaces | None

    @property
    @abstractmethod
    def _fit(self) -> Fit: ...

    @property
    def _posterior(self) -> Posterior:
        return self._fit.posterior

    @property
    def _mean(self) -> Surfaces:
        return self._recalled or self._posterior.mean

    @one_thread()
    def mean_weights(self) -> MeanWeights:
        """For `Learner.recall`."""
        return MeanWeights.of(self._mean)

    @property
    @one_thread()
    def membership(self) -> float:
        """The probability that this person is like the prior's population; 0 without one."""
        return self._fit.membership()

    @one_thread()
    def best(self) -> Array:
        """Where the posterior mean is highest."""
        return self._bounds.outward(extreme(self._mean, self.dims))

    @one_thread()
    def worst(self) -> Array:
        return self._bounds.outward(extreme(self._mean, self.dims, sign=-1))

    @one_thread()
    def best_interval(self, level: float = 0.9) -> tuple[Array, Array]:
        """For each dimension, the lows and highs of an interval for the truly best point."""
        if not 0 < level < 1:
            raise ValueError(f"level must be between 0 and 1, not {level}")
        lows, highs = self._fit.interval(extreme(self._mean, self.dims), level)
        return self._bounds.outward(lows), self._bounds.outward(highs)

    @one_thread()
    def plausible_bests(self) -> Array:
        """(640, dims) the maxima of utilities drawn from the posterior, with the kernel's scales drawn too."""
        _, tops = self._fit.plausible
        return self._bounds.outward(tops)

    @one_thread()
    def draws(self, points: ArrayLike, count: int = 64) -> Array:
        """(count, n) utilities drawn from the posterior. Each row is the same function in every call."""
        count = whole(count, "count", 1, DRAWS)
        chunks = _chunks(self._bounds.inward(points, "points"))
        surfaces, _ = self._fit.plausible
        rows = math.ceil(count / len(surfaces))
        tables = [np.hstack([one.table(chunk)[:rows] for chunk in chunks]) for one in surfaces[:count]]
        return np.concatenate(np.stack(tables, axis=1), dtype=float)[:count]

    @one_thread()
    def mean(self, points: ArrayLike) -> Array:
        """The first half of `predict`, for less."""
        chunks = _chunks(self._bounds.inward(points, "points"))
        return np.concatenate([self._mean.table(chunk)[0] for chunk in chunks])

    @one_thread()
    def predict(self, points: ArrayLike) -> tuple[Array, Array]:
        """(n, dims) -> the posterior mean (n,) and variance (n,) of the utility."""
        beliefs = map(self._posterior.at, _chunks(self._bounds.inward(points, "points")))
        mean, variance = np.concatenate([(belief.mean, belief.variance) for belief in beliefs], axis=1)
        return mean, variance

    @one_thread()
    def slope(self, points: Array) -> tuple[Array, Array]:
        """The posterior mean (n,) and its gradient (n, dims)."""
        values, gradients = self._mean(self._bounds.inward(points, "points"))
        return values, gradients / self._bounds.unit

    @one_thread()
    def difference(self, a_points: ArrayLike, b_points: ArrayLike) -> tuple[Array, Array]:
        """Row by row, the mean and variance of a's utility minus b's. One point on either side meets all the others."""
        a, b = self._bounds.inward(a_points, "a_points"), self._bounds.inward(b_points, "b_points")
        if len(a) != len(b) and 1 not in (len(a), len(b)):
            raise ValueError(f"a_points has {len(a)} points and b_points has {len(b)}")
        a, b = np.broadcast_arrays(a, b)
        at = self._posterior.at
        chunks = zip(_chunks(a), _chunks(b), strict=True)
        mean, variance = np.concatenate([at(first).versus(at(second)) for first, second in chunks], axis=1)
        return mean, variance

    def probability(self, a_points: ArrayLike, b_points: ArrayLike) -> Array:
        """Row by row as in `difference`, the probability that a is chosen over b."""
        mean, variance = self.difference(a_points, b_points)
        lapse = 0.0 if self.model.likelihood == "probit" else LAPSE
        return np.asarray(lapse / 2 + (1 - lapse) * ndtr(mean / np.sqrt(1 + variance)))

    @one_thread()
    def choice_probabilities(self, points: ArrayLike) -> Array:
        """(n, dims) points shown together -> (n,) the probability that each is chosen."""
        x = self._shown_together(points, at_least=2)
        if len(x) == 2:
            return self.probability(x, x[::-1])
        return outcomes.best_probabilities(self._posterior.at(self._bounds.scaled(x)))

    @one_thread()
    def best_worst_probabilities(self, points: ArrayLike) -> Array:
        """(n, dims) points shown together -> (n, n) that the row's is picked as best and the column's as worst."""
        x = self._shown_together(points, at_least=3)
        return outcomes.best_worst_probabilities(self._posterior.at(self._bounds.scaled(x)))

    @one_thread()
    def level_probabilities(self, points: ArrayLike) -> Array:
        """(n, dims) -> (n, levels) the probability of each level, if that point were rated next."""
        edges = ratings.thresholds(self._scale_levels(), self._fit.data.habits)
        beliefs = map(self._posterior.as_rated, _chunks(self._bounds.inward(points, "points")))
        return np.concatenate([ratings.level_probabilities(one.mean, one.variance, edges)[0] for one in beliefs])

    @one_thread()
    def grid(self, points_per_axis: int = 9, dtype: DTypeLike = np.float64) -> tuple[Array, Array]:
        """`predict` on a regular grid from bound to bound: two arrays with one axis per dimension."""
        grid = PosteriorGrid(self._posterior, whole(points_per_axis, "points_per_axis", 2), dtype)
        variance = grid.variance()  # first, since it may refuse
        return grid.mean(), variance

    def _shown_together(self, points: ArrayLike, at_least: int) -> Array:
        x = self._bounds.checked(points, "points")
        whole(len(x), "the number of points", at_least, MAX_TOLD_OPTIONS)
        return x

    def _scale_levels(self) -> int:
        if self.levels is None:
            raise ValueError("this learner has no rating scale; make it with levels, as in Learner(levels=7)")
        return self.levels


def whole(value: int, name: str, low: int, high: int | None = None) -> int:
    if isinstance(value, int | np.integer) and low <= value and (high is None or value <= high):
        return int(value)
    span = f"from {low}" if high is None else f"from {low} to {high}"
    raise ValueError(f"{name} must be a whole number {span}, not {value!r}")


def _chunks(x: Array) -> list[Array]:
    return np.array_split(x, len(x) // CHUNK + 1)
