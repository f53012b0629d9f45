"""Answers of any kind as points, contrasts among them, and likelihoods."""

from collections import defaultdict
from copy import copy

import numpy as np

from faceserver.preference.history import AnswerEntry, History
from faceserver.preference.kernel import Array, Kernel, features, single
from faceserver.preference.likelihoods.base import HABITS, Likelihood
from faceserver.preference.likelihoods.choices import Pairs, Sets
from faceserver.preference.likelihoods.ratings import Ratings, draw_moods, mood_covariance
from faceserver.preference.likelihoods.times import TimedPairs
from faceserver.preference.propagation import AnswerBlock, Propagation


class Observations:
    """A choice gives one contrast per loser: the winner's utility minus the loser's. A rating gives the utility.

    Answers are sorted by kind, with ratings last. `points` holds each answer's lead (its winner, or the point that was
    rated), and then all losers.
    """

    def __init__(self, history: History, habits: Array | None = None) -> None:
        self.levels = history.levels
        self.habits = np.zeros(HABITS) if habits is None else habits
        self.blocks: list[AnswerBlock] = []
        self.answers, self.count = len(history), 0
        kinds, order = _by_kind(history), []
        for numbers in kinds:
            size = max(1, history.entries[numbers[0]].size - 1)
            self.blocks.append(AnswerBlock(_likelihood(history, numbers), self.count, len(numbers), size))
            self.count += len(numbers) * size
            order += numbers

        sizes = np.array([entry.size for entry in history.entries], int)
        starts = sizes.cumsum() - sizes
        losers = [(starts[numbers, None] + np.arange(1, sizes[numbers[0]])).ravel() for numbers in kinds]
        self.points: Array = history.points[np.concatenate([starts[order], *losers])]  # (p, d)
        self._losers = len(self.points) - self.answers
        self._leads = np.repeat(np.arange(self.answers), np.maximum(1, sizes[order] - 1))  # of each contrast
        self.trend = self.contrasts(features(self.points))  # (m, q)

    @property
    def leads(self) -> Array:
        return self.points[: self.answers]

    @property
    def ratings(self) -> int:
        return self.count - self._losers

    def contrasts(self, values: Array) -> Array:
        """(p, ...) values at the points -> (m, ...)"""
        result = values.take(self._leads, axis=0)
        result[: self._losers] -= values[self.answers :]
        return result

    def differences(self, values: Array) -> Array:
        """`contrasts` along the last axis: (..., p) -> (..., m)"""
        result = values.take(self._leads, axis=-1)
        result[..., : self._losers] -= values[..., self.answers :]
        return result

    def at_points(self, weights: Array) -> Array:
        """The transpose of `contrasts`: (m, ...) weights on the contrasts -> (p, ...) weights on the points."""
        leads = [block.of(weights).sum(1) for block in self.blocks]
        return np.concatenate([*leads, -weights[: self._losers]])

    def prior(self, kernel: Kernel, rbf: Array | None = None) -> tuple[Array, Array]:
        """The mean and covariance of the contrasts. `rbf` is that kernel among the points, if it is at hand."""
        if rbf is None:
            rbf = kernel.rbf(self.points, self.points)
        if kernel.charm_variance:
            rbf = rbf + kernel.charm_variance * np.eye(len(rbf))
        covariance = kernel.times_trend_covariance(self.trend) @ self.trend.T
        covariance += self.contrasts(self.differences(rbf)).T
        if self.ratings:
            numbers = np.arange(self.ratings, dtype=float)
            covariance[self._losers :, self._losers :] += mood_covariance(numbers, numbers)
        return self.trend @ kernel.trend_mean, covariance

    def next_mood(self) -> tuple[float, Array]:
        """The prior variance of the mood at the next rating, and its covariance with the contrasts."""
        numbers = np.arange(self.ratings + 1, dtype=float)
        *earlier, variance = mood_covariance(numbers[-1:], numbers)[0]
        return variance, np.concatenate([np.zeros(self._losers), earlier])

    def draw_moods(self, count: int, rng: np.random.Generator) -> Array:
        """(count, m) from the prior."""
        moods = np.zeros((count, self.count), self.points.dtype)
        moods[:, self._losers :] = draw_moods(count, self.ratings, rng)
        return moods

    def started(self, kernel: Kernel) -> Propagation:
        return Propagation(self.blocks, *self.prior(kernel), self.habits)

    def converged(self, kernel: Kernel) -> Propagation:
        propagation = self.started(kernel)
        propagation.converge(self.habits)
        return propagation

    def in_single_precision(self) -> Observations:
        rounded = copy(self)
        rounded.points, rounded.trend = single(self.points), single(self.trend)
        return rounded


def _by_kind(history: History) -> list[list[int]]:
    """The numbers of the answers of each kind."""
    kinds = defaultdict(list)
    for number, entry in enumerate(history.entries):
        kinds[entry.size, entry.has_worst, entry.rt is None].append(number)
    return [kinds[kind] for kind in sorted(kinds, reverse=True)]


def _likelihood(history: History, numbers: list[int]) -> Likelihood:
    entries: list[AnswerEntry] = [history.entries[number] for number in numbers]
    first = entries[0]
    if first.size == 1:
        assert history.levels is not None
        return Ratings(history.levels, given=np.array([entry.level for entry in entries]))
    if first.size > 2:
        return Sets(losers=first.size - 1, has_worst=first.has_worst)
    if first.rt is not None:
        return TimedPairs.of(seconds=np.array([entry.rt for entry in entries]), numbers=np.array(numbers, float))
    return Pairs()
