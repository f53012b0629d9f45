"""The posterior over utilities, given a kernel and the answers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from faceserver.preference.kernel import Array, Kernel, features, trend_gradient
from faceserver.preference.sites import Sites

Approximation = Callable[[Array, Array], Sites]
FOURIER_FEATURES = 96


class Comparisons:
    """The answers as linear functionals of the utility."""

    def __init__(self, winners: Array, losers: Array) -> None:
        self.count = len(winners)
        self.points = np.concatenate([winners, losers])  # (2m, d)
        self.trend = features(winners) - features(losers)  # (m, q)

    def differences(self, values: Array) -> Array:
        """(..., 2m) values at the points -> (..., m) winner minus loser."""
        return values[..., : self.count] - values[..., self.count :]

    def prior(self, kernel: Kernel, rbf: Array) -> tuple[Array, Array]:
        """The mean and covariance of the differences; `rbf` is that kernel among the points."""
        smooth = self.differences(self.differences(rbf).T)
        return self.trend @ kernel.trend_mean, smooth + (self.trend * kernel.trend_variance) @ self.trend.T


@dataclass(frozen=True)
class Belief:
    """The posterior at some points, in a form that makes covariances cheap."""

    points: Array  # (n, d)
    mean: Array  # (n,)
    trend: Array  # (n, q) features times their prior SD
    explained: Array  # (n, m)
    kernel: Kernel

    @property
    def variance(self) -> Array:
        total = self.kernel.amplitude**2 + np.square(self.trend).sum(1) - np.square(self.explained).sum(1)
        return np.asarray(total.clip(0))

    def covariance(self, other: "Belief") -> Array:
        prior = self.kernel.rbf(self.points, other.points) + self.trend @ other.trend.T
        return prior - self.explained @ other.explained.T

    def versus(self, other: "Belief") -> tuple[Array, Array]:
        """Row by row, the mean and variance of this utility minus the other."""
        distance = np.square((self.points - other.points) / self.kernel.lengthscales).sum(1)
        variance = (
            -2 * self.kernel.amplitude**2 * np.expm1(-0.5 * distance)
            + np.square(self.trend - other.trend).sum(1)
            - np.square(self.explained - other.explained).sum(1)
        )
        return self.mean - other.mean, variance.clip(0)


@dataclass(frozen=True)
class Surfaces:
    """Utility functions that can be evaluated anywhere: the posterior mean, or one draw per row."""

    kernel: Kernel
    centres: Array  # (2m, d)
    centre_weights: Array  # (s, 2m)
    trend_weights: Array  # (s, q)
    frequencies: Array  # (d, F)
    phases: Array  # (s, F)
    wave_weights: Array  # (s, F)

    def __call__(self, x: Array) -> tuple[Array, Array]:
        """Values (n,) and gradients (n, d); row i of `x` is on surface i, or all are on the only one."""
        bumps = self.kernel.rbf(x, self.centres) * self.centre_weights
        height = bumps.sum(1)
        # Single precision makes these several times faster, and they are only ever part of a random draw.
        angles = (x @ self.frequencies + self.phases).astype(np.float32)
        values = height + (features(x) * self.trend_weights).sum(1) + (np.cos(angles) * self.wave_weights).sum(1)
        gradients = (
            (bumps @ self.centres - height[:, None] * x) / self.kernel.lengthscales**2
            + trend_gradient(x, self.trend_weights)
            - (np.sin(angles) * self.wave_weights) @ self.frequencies.T
        )
        return values, gradients

    def table(self, x: Array) -> Array:
        """Every surface at every point: (s, n)."""
        angles = (x @ self.frequencies).astype(np.float32)
        return np.asarray(
            self.centre_weights @ self.kernel.rbf(self.centres, x)
            + self.trend_weights @ features(x).T
            + (self.wave_weights * np.cos(self.phases)) @ np.cos(angles).T
            - (self.wave_weights * np.sin(self.phases)) @ np.sin(angles).T
        )


class Posterior:
    def __init__(self, kernel: Kernel, data: Comparisons, approximation: Approximation) -> None:
        self.kernel, self.data = kernel, data
        self.dims = len(kernel.lengthscales)
        if data.count:
            self.sites = approximation(*data.prior(kernel, kernel.rbf(data.points, data.points)))
        else:
            self.sites = Sites(np.empty(0), np.empty(0), np.eye(0))
        no_waves = np.empty((1, 0))
        self.mean = Surfaces(
            kernel, data.points, *self._weights(self.sites.weights[None], kernel.trend_mean),
            np.empty((self.dims, 0)), no_waves, no_waves,
        )  # fmt: skip

    def _weights(self, answer_weights: Array, trend_weights: Array) -> tuple[Array, Array]:
        update = answer_weights @ self.data.trend * self.kernel.trend_variance
        return np.concatenate([answer_weights, -answer_weights], axis=1), trend_weights + update

    def at(self, x: Array) -> Belief:
        kernel, trend = self.kernel, features(x)
        covariance = self.data.differences(kernel.rbf(x, self.data.points))
        covariance += (trend * kernel.trend_variance) @ self.data.trend.T
        mean = trend @ kernel.trend_mean + covariance @ self.sites.weights
        return Belief(x, mean, trend * np.sqrt(kernel.trend_variance), covariance @ self.sites.whitener.T, kernel)

    def draw(self, count: int, rng: np.random.Generator, widen: float = 1.0) -> Surfaces:
        """Whole functions from the posterior: prior draws corrected by the answers (Wilson et al. 2020)."""
        kernel, data, whitener = self.kernel, self.data, self.sites.whitener
        frequencies = rng.standard_normal((self.dims, FOURIER_FEATURES)) / kernel.lengthscales[:, None]
        phases = rng.uniform(0, 2 * np.pi, (count, FOURIER_FEATURES))
        waves = rng.normal(0, widen, phases.shape) * kernel.amplitude * np.sqrt(2 / FOURIER_FEATURES)
        trend = rng.normal(0, widen, (count, len(kernel.trend_mean))) * np.sqrt(kernel.trend_variance)
        prior = Surfaces(kernel, data.points[:0], np.empty((count, 0)), trend, frequencies, phases, waves)
        noise = rng.normal(0, widen, (count, data.count)) @ self.sites.inverse_factor.T
        correction = (data.differences(prior.table(data.points)) @ whitener.T + noise) @ whitener
        weights = self._weights(self.sites.weights - correction, kernel.trend_mean + trend)
        return Surfaces(kernel, data.points, *weights, frequencies, phases, waves)
