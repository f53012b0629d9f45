"""Intervals on the best point, from the peaks of utilities drawn from the posterior."""

from dataclasses import dataclass

import numpy as np

from faceserver.preference.kernel import Array
from faceserver.preference.posterior import Posterior
from faceserver.preference.search import Search, uniform

# The posterior is too narrow for an irregular taste, whose true top may be on another hill. So an interval holds
# level ** power of the peaks, which for 90% is 92% of them for a regular taste and 98% for an irregular one.
POWERS, IRREGULARITIES = (0.79, 0.19), (0.14, 0.24)
POINTS = 512


def irregularity(posterior: Posterior) -> float:
    """The geometric mean of two shares of the map's variance: what is in doubt, and what no parabolas explain."""
    points = uniform(np.random.default_rng(0), POINTS, posterior.dims)
    first, second = (posterior.at(half) for half in np.split(points, 2))
    gaps, variances = first.versus(second)
    if not gaps.any():  # nothing is known yet
        return np.inf
    utilities = np.concatenate([first.mean, second.mean])
    parabolas = np.column_stack([np.ones(POINTS), points, points**2])
    rest = utilities - parabolas @ np.linalg.lstsq(parabolas, utilities)[0]
    return float(np.sqrt(variances.mean() / np.square(gaps).mean() * rest.var() / utilities.var()))


def central(peaks: Array, best: Array, level: float) -> tuple[Array, Array]:
    lows, highs = np.quantile(peaks, [(1 - level) / 2, (1 + level) / 2], axis=0)
    return np.minimum(lows, best), np.maximum(highs, best)


def shortest(peaks: Array, best: Array, share: float) -> tuple[Array, Array]:
    """On each axis, the shortest interval with the estimate and a share of the peaks. Many lie on the box's edge."""
    held = int(np.ceil(len(peaks) * share))
    ordered = np.sort(peaks, axis=0)
    lows = np.minimum(ordered[: len(peaks) - held + 1], best)
    highs = np.maximum(ordered[held - 1 :], best)
    choice, axes = (highs - lows).argmin(0), np.arange(len(best))
    return lows[choice, axes], highs[choice, axes]


def share_to_hold(posterior: Posterior, level: float) -> float:
    return float(level ** np.interp(irregularity(posterior), IRREGULARITIES, POWERS))


@dataclass(frozen=True)
class DrawingRule:
    kernels: int  # how many kernels the draws are spread over
    widen: float  # how much further the draws stray from the mean than the model says
    search: Search


WIDE = DrawingRule(kernels=32, widen=1.1, search=Search(points=1024, steps=20, edges=True))
NARROW = DrawingRule(kernels=16, widen=1.0, search=Search(points=400, steps=16, edges=True))
