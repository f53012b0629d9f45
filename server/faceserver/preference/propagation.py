"""Expectation propagation (Minka 2001), with all sites updated at once.

An answer's cavity is what the prior and all other answers say of its contrasts. Its site is the Gaussian observation
that moves the cavity's mean and covariance just as the answer itself would.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from faceserver.preference.kernel import Array
from faceserver.preference.likelihoods.base import Gaussians, Likelihood
from faceserver.preference.sites import Sites, cholesky, triangular_inverse

MAX_SWEEPS = 40
TOLERANCE = 0.1
PULL_CURVATURE = 0.05  # times a site's squared slope; its pull then ends after a gain of 10 in log density


@dataclass(frozen=True)
class AnswerBlock:
    """Answers of one kind, whose contrasts are consecutive."""

    likelihood: Likelihood
    start: int
    answers: int
    size: int  # contrasts per answer

    def of(self, values: Array) -> Array:
        """(m, ...) -> (answers, size, ...), as a view."""
        own = values[self.start : self.start + self.answers * self.size]
        return own.reshape(self.answers, self.size, *values.shape[1:])

    def diagonal(self, matrix: Array) -> Array:
        """(m, m) -> (answers, size, size), as a view."""
        own = self.of(matrix)[:, :, self.start : self.start + self.answers * self.size]
        return np.einsum("aiaj->aij", own.reshape(self.answers, self.size, self.answers, self.size))  # type: ignore[no-any-return]


class BlockSites:
    """The sites of one block, and their cavities."""

    def __init__(self, block: AnswerBlock, mean: Array, covariance: Array) -> None:
        self.block = block
        self.precision = np.zeros((block.answers, block.size, block.size))
        self.shift = np.zeros((block.answers, block.size))  # precision times the observation
        self.cavity = Gaussians(block.of(mean), block.diagonal(covariance))
        self.noise, self.observed = self.precision, self.shift

    def match(self, habits: Array, step: float, prior_mean: Array) -> float:
        """Moves each site `step` of the way to where it belongs, and says how far that was."""
        moments = self.block.likelihood.moments(self.cavity, habits)
        gain = _inverse(np.eye(self.block.size) - moments.curvature @ self.cavity.covariance)
        precision = gain @ moments.curvature
        to_precision = precision - self.precision
        to_shift = _times(gain, moments.slope) + _times(precision, self.cavity.mean) - self.shift
        self._set(self.precision + step * to_precision, self.shift + step * to_shift)
        return float(np.abs(to_shift - _times(to_precision, self.block.of(prior_mean))).max())

    def limit_pull(self, weights: Array, posterior_mean: Array) -> None:
        slopes = self.block.of(weights)
        added = PULL_CURVATURE * slopes[:, :, None] * slopes[:, None, :]
        self._set(self.precision + added, self.shift + _times(added, self.block.of(posterior_mean)))

    def _set(self, precision: Array, shift: Array) -> None:
        self.precision, self.shift = precision, shift
        self.noise = _inverse(precision)
        self.observed = _times(self.noise, shift)

    def leave_out(self, whitener: Array, weights: Array, posterior_mean: Array) -> None:
        """Finds the cavities (Rasmussen and Williams 2006, eq. 5.12)."""
        columns = self.block.of(whitener.T)
        covariance = _inverse(columns @ columns.transpose(0, 2, 1)) - self.noise
        variances = np.einsum("aii->ai", covariance)
        np.maximum(variances, 1e-12, out=variances)
        self.cavity = Gaussians(self.block.of(posterior_mean) - _times(covariance, self.block.of(weights)), covariance)

    def log_scale(self, habits: Array) -> float:
        """How much more probable the answers are in their cavities than the sites' observations."""
        spread = self.cavity.covariance + self.noise
        error = self.observed - self.cavity.mean
        surprise = (error * _times(_inverse(spread), error)).sum() + np.linalg.slogdet(spread)[1].sum()
        return float(self.block.likelihood.moments(self.cavity, habits).log_probability.sum() + 0.5 * surprise)


class Propagation:
    """The sites of all answers, which can follow a prior that changes."""

    def __init__(self, blocks: Sequence[AnswerBlock], mean: Array, covariance: Array, habits: Array) -> None:
        self.parts = [BlockSites(block, mean, covariance) for block in blocks]
        self.mean, self.covariance = mean, covariance
        self.weights, self.whitener = np.zeros(len(mean)), np.eye(0)
        self.log_density = 0.0  # of the sites' observations, up to a constant
        self.match(habits, step_length(0))
        self.solve()

    def match(self, habits: Array, step: float) -> float:
        return max(part.match(habits, step, self.mean) for part in self.parts)

    def solve(self) -> None:
        """Conditions the prior on the sites, and finds their cavities."""
        self.whitener = triangular_inverse(self._factor(self.covariance))
        errors = self.whitener @ self._surprises()
        self.weights = errors @ self.whitener
        self.log_density = float(np.log(self.whitener.diagonal()).sum() - 0.5 * errors @ errors)
        posterior_mean = self.mean + self.covariance @ self.weights
        for part in self.parts:
            part.leave_out(self.whitener, self.weights, posterior_mean)

    def log_density_under(self, covariance: Array) -> float:
        """`log_density` for another prior covariance, with the sites as they are."""
        factor = self._factor(covariance)
        errors = solve_triangular(factor, self._surprises(), lower=True, check_finite=False)
        return float(-np.log(factor.diagonal()).sum() - 0.5 * errors @ errors)

    def _factor(self, covariance: Array) -> Array:
        total = covariance.astype(float, order="C")
        for part in self.parts:
            part.block.diagonal(total)[...] += part.noise
        return cholesky(total)

    def _surprises(self) -> Array:
        return np.concatenate([part.observed.ravel() for part in self.parts]) - self.mean

    def sweep(self, habits: Array, step: float = 0.8) -> float:
        """Brings the sites nearer to where they belong, and says how far off they were."""
        change = self.match(habits, step)
        self.solve()
        return change

    def converge(self, habits: Array) -> None:
        for sweep in range(1, MAX_SWEEPS):
            if self.sweep(habits, step_length(sweep)) < TOLERANCE:
                break

    def limit_pulls(self) -> None:
        """Makes the sites fit for other priors, and leaves the posterior mean under this one as it is.

        The site of an answer that may be a lapse has a slope but no curvature. A wide prior would follow it for ever.
        """
        posterior_mean = self.mean + self.covariance @ self.weights
        for part in self.parts:
            part.limit_pull(self.weights, posterior_mean)

    def sites(self) -> Sites:
        roots = [np.linalg.cholesky(part.noise).astype(float) for part in self.parts]
        return Sites(self.weights, self.whitener, roots)

    def log_marginal_likelihood(self, habits: Array) -> float:
        return self.log_density + sum(part.log_scale(habits) for part in self.parts)

    def gradient_by_covariance(self) -> Array:
        """Of the log marginal likelihood, by each entry."""
        return np.asarray(0.5 * (np.outer(self.weights, self.weights) - self.whitener.T @ self.whitener))

    def gradient_by_habits(self, habits: Array) -> Array:
        """Of the log marginal likelihood, by finite differences."""
        gradient, nudges = np.zeros(len(habits)), 1e-4 * np.eye(len(habits))
        for part in self.parts:
            likelihood = part.block.likelihood
            if not likelihood.used_habits:
                continue
            before = likelihood.moments(part.cavity, habits).log_probability.sum()
            for index in likelihood.used_habits:
                after = likelihood.moments(part.cavity, habits + nudges[index]).log_probability.sum()
                gradient[index] += (after - before) / nudges[index, index]
        return gradient


def step_length(sweep: int) -> float:
    """Shorter steps calm sites that swing."""
    if sweep == 0:
        return 1.0
    return 0.8 if sweep < 8 else 0.4


def _inverse(matrices: Array) -> Array:
    if matrices.shape[-1] == 1:
        return 1 / matrices
    return np.asarray(np.linalg.inv(matrices), float)


def _times(matrices: Array, vectors: Array) -> Array:
    return np.asarray(np.einsum("aij,aj->ai", matrices, vectors))
