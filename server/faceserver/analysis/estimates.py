"""An estimate with its interval."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from faceserver.preference.kernel import Array

LEVEL = 0.9


@dataclass(frozen=True)
class Interval[Value: (float, Array)]:
    estimate: Value
    low: Value
    high: Value


def margin(variance: ArrayLike, freedom: ArrayLike) -> Array:
    """Half the width of Student's interval."""
    return np.asarray(stdtrit(np.asarray(freedom, float), (1 + LEVEL) / 2) * np.sqrt(np.asarray(variance, float)))


def unknown(dims: int) -> Interval[Array]:
    return Interval(*np.full((3, dims), np.nan))


UNKNOWN = Interval(np.nan, np.nan, np.nan)


def jackknife_variance(left_out: Array) -> Array:
    """(n, ...) a statistic without each person in turn -> its sampling variance."""
    return np.asarray((len(left_out) - 1) * left_out.var(0))
