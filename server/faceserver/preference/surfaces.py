"""Utility functions that can be evaluated anywhere: the posterior mean, or draws from the posterior."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from faceserver.preference.kernel import Array, Kernel, features, trend_gradient


@dataclass(frozen=True)
class Waves:
    """Random Fourier features: s draws from the RBF prior.

    Single precision makes them several times faster, and they are only ever part of a random draw.
    """

    frequencies: Array  # (d, F)
    phases: Array  # (s, F)
    weights: Array  # (s, F)

    def values(self, x: Array) -> Array:
        return np.asarray((np.cos(self._angles(x)) * self.weights).sum(1))

    def gradients(self, x: Array) -> Array:
        return np.asarray(-(np.sin(self._angles(x)) * self.weights) @ self.frequencies.T)

    def table(self, x: Array) -> Array:
        angles = (x @ self.frequencies).astype(np.float32, copy=False)
        cosine_weights, sine_weights = self._split_weights
        return np.asarray(cosine_weights @ np.cos(angles).T - sine_weights @ np.sin(angles).T)

    @cached_property
    def _split_weights(self) -> tuple[Array, Array]:
        return self.weights * np.cos(self.phases), self.weights * np.sin(self.phases)

    def _angles(self, x: Array) -> NDArray[np.float32]:
        return np.asarray(x @ self.frequencies + self.phases, np.float32)

    @classmethod
    def none(cls, dims: int) -> Waves:
        return cls(np.empty((dims, 0)), np.empty((1, 0)), np.empty((1, 0)))


@dataclass(frozen=True)
class Surfaces:
    """s functions, each a sum of bumps around the answers' points, a trend and waves.

    Except in `table`, row i of `x` is on surface i, or all rows are on the only one.
    """

    kernel: Kernel
    centres: Array  # (p, d)
    centre_weights: Array  # (s, p)
    trend_weights: Array  # (s, q)
    waves: Waves

    def __call__(self, x: Array) -> tuple[Array, Array]:
        """Values (n,) and gradients (n, d)."""
        bumps = self._bumps(x)
        values = bumps.sum(1) + (features(x) * self.trend_weights).sum(1) + self.waves.values(x)
        return values, self._gradients(x, bumps)

    def gradients(self, x: Array) -> Array:
        x = x.astype(self.centres.dtype, copy=False)
        return self._gradients(x, self._bumps(x))

    def table(self, x: Array) -> Array:
        """Every surface at every point: (s, n)."""
        x = x.astype(self.centres.dtype, copy=False)
        bumps = self.centre_weights @ self.kernel.rbf(self.centres, x)
        return np.asarray(bumps + self.trend_weights @ features(x).T + self.waves.table(x))

    def _bumps(self, x: Array) -> Array:
        bumps = self.kernel.rbf(x, self.centres)
        bumps *= self.centre_weights
        return bumps

    def _gradients(self, x: Array, bumps: Array) -> Array:
        smooth = (bumps @ self.centres - bumps.sum(1)[:, None] * x) / self.kernel.lengthscales**2
        return np.asarray(smooth + trend_gradient(x, self.trend_weights) + self.waves.gradients(x))


@dataclass(frozen=True, kw_only=True)
class MeanWeights:
    """A posterior mean in a few numbers, without the points that were shown."""

    lengthscales: Array
    amplitude: float
    centre_weights: Array
    trend_weights: Array

    @classmethod
    def of(cls, mean: Surfaces) -> MeanWeights:
        return cls(
            lengthscales=mean.kernel.lengthscales,
            amplitude=float(mean.kernel.amplitude),
            centre_weights=mean.centre_weights,
            trend_weights=mean.trend_weights,
        )

    def around(self, centres: Array) -> Surfaces:
        no_trend = np.zeros(self.trend_weights.shape[1])  # the prior's is in the weights already
        kernel = Kernel(self.lengthscales, self.amplitude, trend_mean=no_trend, trend_variance=no_trend)
        return Surfaces(kernel, centres, self.centre_weights, self.trend_weights, Waves.none(len(self.lengthscales)))
