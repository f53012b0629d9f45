"""A permutation test of whether people's profiles go with a label, such as their group or their age.

Two statistics are combined: the largest t among the components of the best point, and a distance between shapes.
Both use each person's own residual for their error, so they stay valid where one side is noisier or smaller.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faceserver.analysis.estimates import Interval, margin
from faceserver.analysis.profiles import Profile
from faceserver.preference.kernel import Array

ALPHA = 0.05
RELABELLINGS = 5000  # where there are no more than this, all are counted
BEST_SHARE = 0.8  # of the chance of a false alarm; shapes get the rest
SMALLEST_SD = 0.05  # beside that of all values: best points have none where everyone's lies on the boundary
_CHUNK = 500


@dataclass(frozen=True, kw_only=True)
class ProfileRows:
    """A row per person, in an order that their labels have no part in."""

    bests: Array  # (n, versions, d)
    shapes: Array  # (n, versions, p)
    labels: Array | None = None  # (n,) None where rows are changes between two tasks, to be tested against no change

    @classmethod
    def of(cls, profiles: Sequence[Profile], labels: Sequence[float] | None = None) -> ProfileRows:
        return cls(
            bests=np.array([profile.best for profile in profiles]),
            shapes=np.array([profile.shape for profile in profiles]),
            labels=None if labels is None else np.array(labels, float),
        )

    def less(self, other: ProfileRows) -> ProfileRows:
        return ProfileRows(bests=self.bests - other.bests, shapes=self.shapes - other.shapes, labels=self.labels)


@dataclass(frozen=True, kw_only=True)
class Significance:
    p: float
    smallest_p: float  # that any answers at all could have given
    exact: bool
    component_p: Array  # (d,) each allows for having looked at all components


def permutation_test(sample: ProfileRows, relabellings: int = RELABELLINGS) -> Significance:
    if sample.labels is None:
        labels, exact = _signs(len(sample.bests), relabellings)
    else:
        labels, exact = _orders(sample.labels, relabellings)
    chunks = np.array_split(labels, len(labels) // _CHUNK + 1)
    scores = np.concatenate([_scores(sample, chunk) for chunk in chunks])  # (relabellings, versions, d)
    by_best = _shares_as_large(scores.max(2)) / BEST_SHARE
    by_shape = _shares_as_large(np.concatenate([_distances(sample, chunk) for chunk in chunks])) / (1 - BEST_SHARE)
    # Row 0 has the real labels. Any one version may be the right one, so they are judged by their least significant.
    observed = min(by_best[0].max(), by_shape[0].max())
    by_chance = np.minimum(_middle(by_best), _middle(by_shape))

    # Labels that are the real ones, or their mirror image, tie with them whatever the answers.
    standard = _standardised(labels, centred=sample.labels is not None)
    ties = np.isclose(np.abs(standard @ standard[0]), 1, rtol=0, atol=1e-12)
    return Significance(
        p=float(np.mean(by_chance <= observed)),
        smallest_p=float(ties.mean()),
        exact=exact,
        component_p=np.mean(scores.max(2, keepdims=True) >= scores[0] * (1 - 1e-7), axis=0).max(0),
    )


def effect_on_best(sample: ProfileRows) -> Interval[Array]:
    """Per unit of the label, or without labels the mean. The interval spans those of all versions."""
    count, versions, _ = sample.bests.shape
    has_labels = sample.labels is not None
    labels = np.ones(count) if sample.labels is None else sample.labels - sample.labels.mean()
    shares, leverages = labels / (labels @ labels), labels**2 / (labels @ labels)
    effects = np.tensordot(shares, sample.bests, 1)  # (versions, d)
    residuals = sample.bests - labels[:, None, None] * effects
    if has_labels:
        residuals, leverages = residuals - sample.bests.mean(0), leverages + 1 / count
    # For two groups this is Welch's variance, with Bell and McCaffrey's degrees of freedom.
    weights = shares**2 / (1 - leverages).clip(1e-9)
    variances = np.tensordot(weights, residuals**2, 1)
    kept = weights * (1 - leverages)
    freedom = max(kept.sum() ** 2 / np.sum(kept * weights), 1)
    margins = margin(variances, freedom)
    return Interval(effects[versions // 2], (effects - margins).min(0), (effects + margins).max(0))


def holm(p_values: Sequence[float]) -> list[float]:
    """NaN stands for a test that was not made, and costs the others nothing."""
    values = np.array(p_values, float)
    order = np.argsort(values, kind="stable")[: np.isfinite(values).sum()]
    values[order] = np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return [float(value) for value in values]


def _signs(count: int, relabellings: int) -> tuple[Array, bool]:
    """Swapping a person's two tasks turns their change round."""
    if 2**count <= relabellings:
        return np.array(list(itertools.product([1.0, -1.0], repeat=count))), True
    signs = np.random.default_rng(0).choice([1.0, -1.0], (relabellings, count))
    signs[0] = 1
    return signs, False


def _orders(labels: Array, relabellings: int) -> tuple[Array, bool]:
    """(relabellings, n) the real labels first, and whether the others are all that there are."""
    values, counts = np.unique(labels, return_counts=True)
    if math.factorial(len(labels)) > relabellings * math.prod(map(math.factorial, counts)):
        orders = np.random.default_rng(0).permuted(np.tile(labels, (relabellings, 1)), axis=1)
        orders[0] = labels
        return orders, False
    partial = [np.full(len(labels), np.nan)]
    for value, count in zip(values, counts, strict=True):
        partial = [filled for order in partial for filled in _placements(order, value, int(count))]
    return np.array(sorted(partial, key=lambda order: not np.array_equal(order, labels))), True


def _placements(order: Array, value: float, count: int) -> list[Array]:
    placements = []
    for places in itertools.combinations(np.flatnonzero(np.isnan(order)), count):
        placements.append(order.copy())
        placements[-1][list(places)] = value
    return placements


def _standardised(labels: Array, *, centred: bool) -> Array:
    if centred:
        labels = labels - labels.mean(1, keepdims=True)
    return np.asarray(labels / np.linalg.norm(labels, axis=1, keepdims=True))


def _middle(values: Array) -> Array:
    return values[:, values.shape[1] // 2]


def _regress(values: Array, labels: Array, *, centred: bool) -> tuple[Array, Array, Array]:
    """(n, versions, p) on each row of labels: slopes, their HC2 variances, and those variances' degrees of freedom.

    Each is (relabellings, versions, p). For two groups they are those of Welch's test.
    """
    x, y = _standardised(labels, centred=centred), values.reshape(len(values), -1)
    leverages, sides = x**2, [np.ones(x.shape, bool)]
    if centred:
        y, leverages, sides = y - y.mean(0), leverages + 1 / len(y), [x > 0, x <= 0]
    slopes = x @ y
    variances, unsteadiness = np.zeros((2, *slopes.shape))
    for side in sides:
        weights = side * x**2 / (1 - leverages).clip(1e-6)
        # Σ weight × (y − x × slope)², multiplied out
        part = weights @ y**2 - 2 * slopes * (weights * x @ y) + slopes**2 * (weights * x**2).sum(1, keepdims=True)
        part = part.clip(0) + SMALLEST_SD**2 * weights.sum(1, keepdims=True) * values.std() ** 2 + 1e-12
        variances += part
        unsteadiness += part**2 / (side.sum(1, keepdims=True) - 1).clip(1)
    shape = (len(x), *values.shape[1:])
    return slopes.reshape(shape), variances.reshape(shape), (variances**2 / unsteadiness).reshape(shape)


def _scores(sample: ProfileRows, labels: Array) -> Array:
    """(relabellings, versions, d) each component's t, as the normal score that is about as rare."""
    slopes, variances, freedom = _regress(sample.bests, labels, centred=sample.labels is not None)
    return np.asarray(np.sqrt((freedom - 0.5) * np.log1p(slopes**2 / variances / freedom)))


def _distances(sample: ProfileRows, labels: Array) -> Array:
    """(relabellings, versions) the squared distance between shapes beyond what errors explain, over its own error."""
    slopes, variances, _ = _regress(sample.shapes, labels, centred=sample.labels is not None)
    return np.asarray((slopes**2 - variances).sum(2) / np.sqrt(np.square(variances).sum(2)))


def _shares_as_large(values: Array) -> Array:
    """For each value, within its column. Those that differ by rounding alone count as equal."""
    smaller = [np.searchsorted(np.sort(column), column - 1e-7 * np.abs(column) - 1e-9) for column in values.T]
    return np.asarray(1 - np.transpose(smaller) / len(values))
