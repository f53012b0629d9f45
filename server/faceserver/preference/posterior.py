"""The posterior over utilities, given a kernel and the answers."""

from dataclasses import dataclass, replace

import numpy as np

from faceserver.preference.kernel import Array, Kernel, features, single
from faceserver.preference.observations import Observations
from faceserver.preference.sites import Sites
from faceserver.preference.surfaces import Surfaces, Waves

FOURIER_FEATURES = 96


@dataclass(frozen=True)
class Belief:
    """The posterior at some points, in a form that makes covariances cheap."""

    points: Array  # (n, d)
    mean: Array  # (n,)
    trend: Array  # (n, ·) inner products of rows are the trend's prior covariances
    explained: Array  # (n, m)
    kernel: Kernel
    mood_variance: float = 0.0  # counts in `variance` alone

    @property
    def variance(self) -> Array:
        total = self.kernel.amplitude**2 + np.square(self.trend).sum(1) - np.square(self.explained).sum(1)
        return np.asarray((total + self.mood_variance).clip(0))

    def covariance(self, other: Belief) -> Array:
        prior = self.kernel.rbf(self.points, other.points) + self.trend @ other.trend.T
        return np.asarray(prior - self.explained @ other.explained.T)

    def versus(self, other: Belief) -> tuple[Array, Array]:
        """Row by row, the mean and variance of this utility minus the other."""
        distance = np.square((self.points - other.points) / self.kernel.lengthscales).sum(1)
        variance = (
            -2 * self.kernel.amplitude**2 * np.expm1(-0.5 * distance)
            + np.square(self.trend - other.trend).sum(1)
            - np.square(self.explained - other.explained).sum(1)
        )
        return self.mean - other.mean, variance.clip(0)


class Posterior:
    def __init__(self, kernel: Kernel, data: Observations, sites: Sites) -> None:
        self.kernel, self.data, self.sites = kernel, data, sites
        self.dims = len(kernel.lengthscales)
        self.mean = self._surfaces(sites.weights[None], kernel.trend_mean, Waves.none(self.dims))

    def in_single_precision(self) -> Posterior:
        """Exact enough to choose points by, and much faster."""
        sites = replace(self.sites, weights=single(self.sites.weights), whitener=single(self.sites.whitener))
        return Posterior(self.kernel.in_single_precision(), self.data.in_single_precision(), sites)

    def at(self, x: Array) -> Belief:
        x = self._rounded(x)
        kernel, trend = self.kernel, features(x)
        covariance = self.data.differences(kernel.rbf(x, self.data.points))  # (n, m)
        covariance += kernel.times_trend_covariance(trend) @ self.data.trend.T
        return Belief(
            points=x,
            mean=trend @ kernel.trend_mean + covariance @ self.sites.weights,
            trend=kernel.times_trend_root(trend),
            explained=covariance @ self.sites.whitener.T,
            kernel=kernel,
        )

    def as_rated(self, x: Array) -> Belief:
        """The utility plus the rater's present mood."""
        belief = self.at(x)
        variance, covariance = self.data.next_mood()
        return replace(
            belief,
            mean=belief.mean + covariance @ self.sites.weights,
            explained=belief.explained + self.sites.whitener @ self._rounded(covariance),
            mood_variance=variance,
        )

    def draw(self, count: int, rng: np.random.Generator, widen: float = 1.0) -> Surfaces:
        """Whole functions from the posterior: prior draws corrected by the answers (Wilson et al. 2020)."""
        kernel, data, sites = self.kernel, self.data, self.sites
        shape = (count, FOURIER_FEATURES)
        waves = Waves(
            frequencies=self._rounded(
                rng.standard_normal((self.dims, FOURIER_FEATURES)) / kernel.lengthscales[:, None]
            ),
            phases=self._rounded(rng.uniform(0, 2 * np.pi, shape)),
            weights=self._rounded(rng.normal(0, widen, shape) * kernel.amplitude * np.sqrt(2 / FOURIER_FEATURES)),
        )
        trend = self._rounded(widen * kernel.draw_trends(count, rng))
        contrasts = data.differences(waves.table(data.points)) + trend @ data.trend.T
        contrasts += sites.noise(rng.normal(0, widen, (count, data.count)))
        if kernel.charm_variance:
            contrasts += data.differences(rng.normal(0, widen * kernel.charm_variance**0.5, (count, len(data.points))))
        if data.ratings:
            contrasts += widen * data.draw_moods(count, rng)
        correction = contrasts @ sites.whitener.T @ sites.whitener
        return self._surfaces(sites.weights - correction, kernel.trend_mean + trend, waves)

    def _rounded(self, values: Array) -> Array:
        return values.astype(self.data.points.dtype, copy=False)

    def _surfaces(self, contrast_weights: Array, prior_trend: Array, waves: Waves) -> Surfaces:
        return Surfaces(
            kernel=self.kernel,
            centres=self.data.points,
            centre_weights=self.data.at_points(contrast_weights.T).T.copy(),
            trend_weights=prior_trend + self.kernel.times_trend_covariance(contrast_weights @ self.data.trend),
            waves=waves,
        )
