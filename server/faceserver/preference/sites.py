"""Gaussian approximations to probit classification of m utility differences.

Each answer says that a difference d_i = f(winner) - f(loser), plus unit noise, was positive. Both methods stand
a Gaussian "site" in for each answer, so a posterior is m×m and repeated points need no special care.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, lapack
from scipy.special import log_ndtr, ndtr

from faceserver.preference.kernel import Array

LAPSE = 0.02
LOG_SQRT_2PI = 0.5 * np.log(2 * np.pi)


@dataclass(frozen=True)
class Sites:
    weights: Array  # (m,) the posterior mean of d is its prior mean + covariance @ weights
    root: Array  # (m,) √W, the root of each site's precision
    inverse_factor: Array  # (m, m) L⁻¹, where L Lᵀ = I + √W K √W

    @cached_property
    def whitener(self) -> Array:
        """The answers explain |whitener @ k|² of the variance of a value whose covariance with them is k."""
        return self.inverse_factor * self.root


def _cholesky(covariance: Array, root: Array) -> Array:
    """The lower factor of I + √W K √W, whose eigenvalues are at least 1 even when K is singular."""
    matrix = root[:, None] * covariance * root
    matrix.flat[:: len(root) + 1] += 1
    factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed or not np.isfinite(factor[-1, -1]):
        raise np.linalg.LinAlgError("the covariance of the answers is not positive definite")
    return np.asarray(factor)


def _inverse(factor: Array) -> Array:
    return np.asarray(lapack.dtrtri(factor, lower=True)[0])


def _mills_ratio(z: Array) -> Array:
    return np.asarray(np.exp(-0.5 * z * z - LOG_SQRT_2PI - log_ndtr(z)))


def _mode(mean: Array, covariance: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Newton's method (Rasmussen and Williams 2006, algorithm 3.1): weights, √W and the factor at the mode."""

    def height(weights: Array) -> tuple[float, Array]:
        shift = covariance @ weights
        return log_ndtr(mean + shift).sum() - 0.5 * weights @ shift, mean + shift

    value, d = height(weights)
    if value < log_ndtr(mean).sum():  # the start suited another kernel
        weights = np.zeros(len(mean))
        value, d = height(weights)
    for _ in range(100):
        slope = _mills_ratio(d)
        root = np.sqrt(slope * (slope + d))
        factor = _cholesky(covariance, root)
        if np.abs(slope - weights).max() < 1e-5:
            return weights, root, factor
        target = root * root * (d - mean) + slope
        step = target - root * cho_solve((factor, True), root * (covariance @ target), check_finite=False) - weights
        while (reached := height(weights + step))[0] < value - 1e-6:
            step /= 2
        weights, (value, d) = weights + step, reached
    raise np.linalg.LinAlgError("the posterior mode was not found")


def laplace(mean: Array, covariance: Array) -> Sites:
    """The paper's approximation (Chu and Ghahramani 2005)."""
    weights, root, factor = _mode(mean, covariance, np.zeros(len(mean)))
    return Sites(weights, root, _inverse(factor))


def log_evidence(mean: Array, covariance: Array, start: Array) -> tuple[float, Array, Array]:
    """Laplace's marginal likelihood, its gradient by each entry of `covariance`, and the mode's weights."""
    weights, root, factor = _mode(mean, covariance, start)
    shift = covariance @ weights
    d = mean + shift
    value = log_ndtr(d).sum() - 0.5 * weights @ shift - np.log(factor.diagonal()).sum()
    whitener = _inverse(factor) * root
    precision = whitener.T @ whitener
    variance = covariance.diagonal() - np.square(whitener @ covariance).sum(0)
    third_derivative = root * root * (d + 2 * weights) - weights
    # The mode moves with the covariance, and the curvature with the mode (Rasmussen and Williams, eq. 5.23).
    pull = 0.5 * variance * third_derivative
    pull -= precision @ (covariance @ pull)
    outer = np.outer(0.5 * weights + pull, weights)
    return float(value), 0.5 * (outer + outer.T - precision), weights


def expectation_propagation(mean: Array, covariance: Array) -> Sites:
    """Matches moments (Minka 2001), all sites at once, and allows for keys pressed by mistake."""
    precision, shift = np.zeros(len(mean)), np.zeros(len(mean))
    cavity_mean, cavity_variance = mean, covariance.diagonal().clip(1e-12)
    for sweep in range(40):
        spread = np.sqrt(1 + cavity_variance)
        z = cavity_mean / spread
        ratio = (1 - LAPSE) * np.exp(-0.5 * z * z - LOG_SQRT_2PI) / (LAPSE / 2 + (1 - LAPSE) * ndtr(z))
        # An answer that looks like a lapse would widen the posterior; it is left at no information instead.
        curvature = (ratio * (ratio + z)).clip(1e-6) / spread**2
        new_precision = curvature / (1 - cavity_variance * curvature)
        new_shift = ratio / spread * (1 + cavity_variance * new_precision) + (cavity_mean - mean) * new_precision
        change = np.abs(new_shift - shift).max()
        step = 1.0 if sweep == 0 else 0.8 if sweep < 8 else 0.4
        precision += step * (new_precision - precision)
        shift += step * (new_shift - shift)

        root = np.sqrt(precision)
        inverse = _inverse(_cholesky(covariance, root))
        weights = root * (inverse.T @ (inverse @ (shift / root)))
        if change < 0.01:
            break
        kept = np.einsum("ij,ij->j", inverse, inverse)
        cavity_variance = ((1 / kept - 1) / precision).clip(1e-12)
        cavity_mean = mean + covariance @ weights - cavity_variance * weights
    return Sites(weights, root, inverse)
