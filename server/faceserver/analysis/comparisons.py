"""The answers to contrasts: a test, and how the two sides differ."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from faceserver.analysis.contrasts import Contrast
from faceserver.analysis.estimates import Interval, unknown
from faceserver.analysis.permutation import ALPHA, RELABELLINGS, effect_on_best, holm, permutation_test
from faceserver.analysis.profiles import bounds_of
from faceserver.preference.kernel import Array


@dataclass(frozen=True, kw_only=True)
class Comparison:
    contrast: Contrast
    differences: Interval[Array]  # in the mean ideal: second less first, or per unit of the number
    component_p: Array
    points: list[tuple[str, Array]]
    correlation: float = np.nan  # between the two sides' mean utilities, corrected for noise
    p: float = np.nan
    p_holm: float = np.nan  # among those of its kind and column
    exact: bool = False
    smallest_p: float = np.nan
    can_be_significant: bool = False  # with so few people, and after Holm's correction


def compare(contrast: Contrast, points: Sequence[Array], *, dims: int, family_size: int) -> Comparison:
    """`points` has each side's best point. A large family of tests needs finer p-values for Holm's correction."""
    untested = Comparison(
        contrast=contrast,
        differences=unknown(dims),
        component_p=np.full(dims, np.nan),
        points=[(label, point) for (label, _), point in zip(contrast.sides, points, strict=True)],
    )
    if contrast.sample is None:
        return untested
    outcome = permutation_test(contrast.sample, max(RELABELLINGS, 50 * family_size))
    effect = effect_on_best(contrast.sample)
    units = bounds_of(contrast.sides[0][1][0].member.learner).unit
    return replace(
        untested,
        differences=Interval(effect.estimate * units, effect.low * units, effect.high * units),
        component_p=outcome.component_p,
        correlation=_correlation(contrast),
        p=outcome.p,
        exact=outcome.exact,
        smallest_p=outcome.smallest_p,
    )


def corrected(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """Holm's correction within each kind and column, so that adding ages does not change the groups' result."""
    results = list(comparisons)
    families = [(comparison.contrast.kind, comparison.contrast.column) for comparison in comparisons]
    for name in set(families):
        family = [row for row, own in enumerate(families) if own == name]
        adjusted = holm([comparisons[row].p for row in family])
        at_best = holm([comparisons[row].smallest_p for row in family])
        for row, p_holm, smallest in zip(family, adjusted, at_best, strict=True):
            results[row] = replace(comparisons[row], p_holm=p_holm, can_be_significant=smallest < ALPHA)
    return results


def _correlation(contrast: Contrast) -> float:
    """From products between different people alone, whose errors are independent."""
    if contrast.kind not in ("groups", "tasks"):
        return np.nan
    first, second = (np.array([person.profile.weights for person in side]) for _, side in contrast.sides)
    lengths = _mean_product(first, first), _mean_product(second, second)
    if min(lengths) <= 0:
        return np.nan  # one side has no taste in common
    product = _mean_product(first, second) if contrast.kind == "tasks" else first.mean(0) @ second.mean(0)
    return float(np.clip(product / np.sqrt(lengths[0] * lengths[1]), -1, 1))


def _mean_product(first: Array, second: Array) -> float:
    """Between each row of one and every other row of the other."""
    count = len(first)
    return float((first.sum(0) @ second.sum(0) - (first * second).sum()) / (count * (count - 1)))
