"""Random draws that numpy does not have."""

import numpy as np
from scipy.linalg import lapack

from faceserver.preference.kernel import Array


def from_grid(grid: Array, log_density: Array, rng: np.random.Generator) -> Array:
    """(g,) evenly spaced values and (..., g) their log densities -> (...) one draw each, spread within its cell."""
    cumulative = np.exp(log_density - log_density.max(-1, keepdims=True)).cumsum(-1)
    levels = rng.random(cumulative.shape[:-1]) * cumulative[..., -1]
    cells = (cumulative < levels[..., None]).sum(-1)
    return np.asarray(grid[cells] + (grid[1] - grid[0]) * (rng.random(levels.shape) - 0.5))


def gaussian(precision: Array, shift: Array, noise: Array) -> Array:
    """A draw with mean precision⁻¹ @ shift, from standard normal `noise`. Overwrites `precision`."""
    factor, failed = lapack.dpotrf(precision.T, lower=True, overwrite_a=True, clean=False)
    if failed:
        raise np.linalg.LinAlgError("a precision matrix is not positive definite")
    whitened = lapack.dtrtrs(factor, shift, lower=True)[0]
    return np.asarray(lapack.dtrtrs(factor, whitened + noise, lower=True, trans=1)[0])


def standard_deviation(values: Array, guess: float, belief: float, rng: np.random.Generator) -> float:
    """Of normal values around 0. The prior's `guess` carries `belief` values' worth of weight."""
    return float(np.sqrt((belief * guess**2 + np.square(values).sum()) / rng.chisquare(belief + values.size)))


def wishart(inverse_scale: Array, freedom: float, rng: np.random.Generator) -> Array:
    """By Bartlett's decomposition. scipy.stats has one too, but takes longer to import than a whole fit."""
    size = len(inverse_scale)
    triangle = np.tril(rng.standard_normal((size, size)), -1)
    triangle += np.diag(np.sqrt(rng.chisquare(freedom - np.arange(size))))
    root = np.linalg.solve(np.linalg.cholesky(inverse_scale).T, triangle)
    return np.asarray(root @ root.T)
