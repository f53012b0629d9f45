"""The prior over utilities: an RBF-ARD kernel plus a polynomial trend.

Everything below `Learner` works in the box [-2, 2]^d, in units where the noise of a utility difference is 1.
"""

from dataclasses import dataclass
from functools import cache
from typing import cast

import numpy as np
from numpy.typing import NDArray

from faceserver.preference.box import EDGE

Array = NDArray[np.float64]

MEAN_SQUARE = EDGE**2 / 3


def single(values: Array) -> Array:
    """In single precision. Kernels, beliefs and surfaces keep the precision that they are given."""
    return cast(Array, values.astype(np.float32))


@cache
def axis_pairs(dims: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    first, second = np.triu_indices(dims, 1)
    return first, second


def features(x: Array) -> Array:
    """(n, d) -> (n, q): linear, square and cubic terms, cross terms, and the squared distance from the centre.

    All have mean 0 over the box, and the first four kinds are uncorrelated there.
    """
    first, second = axis_pairs(x.shape[1])
    square = x * x - MEAN_SQUARE
    cubic = x * (square - 0.8 * MEAN_SQUARE)
    return np.concatenate([x, square, cubic, x[:, first] * x[:, second], square.sum(1, keepdims=True)], axis=1)


def trend_gradient(x: Array, weights: Array) -> Array:
    """The gradient of `features(x) · weights`, for one row of weights or one per point: (n, d)."""
    d = x.shape[1]
    first, second = axis_pairs(d)
    cross = np.zeros((len(weights), d, d), weights.dtype)
    cross[:, first, second] = cross[:, second, first] = weights[:, 3 * d : -1]
    gradient: Array = (
        weights[:, :d]
        + 2 * x * (weights[:, d : 2 * d] + weights[:, -1:])
        + weights[:, 2 * d : 3 * d] * (3 * x * x - 1.8 * MEAN_SQUARE)
        + (cross @ x[:, :, None])[:, :, 0]
    )
    return gradient


@dataclass(frozen=True)
class Kernel:
    lengthscales: Array  # (d,)
    amplitude: float
    trend_mean: Array  # (q,) the prior mean of each feature's weight
    trend_variance: Array  # (q,) all zero in the paper's model
    trend_factor: Array | None = None  # (q, r) a population adds factor @ factor.T to the weights' covariance
    charm_variance: float = 0.0  # of what each shown point adds that no smooth function has; it counts as noise

    def in_single_precision(self) -> Kernel:
        return Kernel(
            lengthscales=single(self.lengthscales),
            amplitude=float(self.amplitude),
            trend_mean=single(self.trend_mean),
            trend_variance=single(self.trend_variance),
            trend_factor=None if self.trend_factor is None else single(self.trend_factor),
            charm_variance=self.charm_variance,
        )

    def times_trend_covariance(self, rows: Array) -> Array:
        """(n, q) -> (n, q)"""
        product = rows * self.trend_variance
        if self.trend_factor is not None:
            product += rows @ self.trend_factor @ self.trend_factor.T
        return product

    def times_trend_root(self, rows: Array) -> Array:
        """(n, q) features -> vectors whose inner products are the trend's covariances."""
        own: Array = rows * np.sqrt(self.trend_variance)
        if self.trend_factor is None:
            return own
        return np.concatenate([own, rows @ self.trend_factor], axis=1)

    def draw_trends(self, count: int, rng: np.random.Generator) -> Array:
        """(count, q) weights, less their mean."""
        weights: Array = rng.standard_normal((count, len(self.trend_mean))) * np.sqrt(self.trend_variance)
        if self.trend_factor is not None:
            weights += rng.standard_normal((count, self.trend_factor.shape[1])) @ self.trend_factor.T
        return weights

    def rbf(self, a: Array, b: Array) -> Array:
        """(n, d), (m, d) -> (n, m)"""
        a, b = a / self.lengthscales, b / self.lengthscales
        exponent: Array = a @ b.T
        exponent -= 0.5 * (a * a).sum(1)[:, None]
        exponent += 2 * float(np.log(self.amplitude)) - 0.5 * (b * b).sum(1)
        return np.exp(exponent, out=exponent)
