"""Which pair to show next."""

import numpy as np
from scipy.special import ndtr

from faceserver.preference.kernel import EDGE, Array
from faceserver.preference.posterior import Belief, Posterior
from faceserver.preference.search import extreme, highest, plausible_peaks, uniform

PEAKS, ANCHORS = 128, 48
PEAK_SPREAD = 0.7  # targets are drawn in towards their centre, where the best guess will be
# The weight of the whole map, by the number of answers: the top comes first. Utilities over the box vary far more
# than those near the top, so a little goes far.
MAP_WEIGHT = (0, 100), (0.005, 0.02)
MAX_RADIUS = 1.65  # in root mean square of the coordinates; corners, at 2, look least natural
ROUNDS, TRIES, JITTER = 4, 32, 0.6


def paper_pair(posterior: Posterior, rng: np.random.Generator) -> Array:
    """The maximum of the posterior mean, and the maximum of expected improvement over it (Brochu et al. 2010)."""
    best = extreme(posterior.mean, posterior.dims)
    top = posterior.mean(best[None])[0][0]
    nudges = 1e-5 * np.eye(posterior.dims + 1, posterior.dims, k=-1)

    def improvement(x: Array) -> Array:
        belief = posterior.at(x)
        sd = np.sqrt(belief.variance + 1e-12)
        z = (belief.mean - top) / sd
        return np.asarray(sd * (z * ndtr(z) + np.exp(-0.5 * z * z) / np.sqrt(2 * np.pi)))

    def with_gradient(x: Array) -> tuple[Array, Array]:
        values = improvement((x[:, None] + nudges).reshape(-1, posterior.dims)).reshape(len(x), -1)
        return values[:, 0], (values[:, 1:] - values[:, :1]) / 1e-5

    nearby = (best + rng.standard_normal((256, posterior.dims))).clip(-EDGE, EDGE)
    pool = np.concatenate([nearby, uniform(rng, 512, posterior.dims)])
    return np.stack([best, highest(with_gradient, pool, improvement(pool))])


def informative_pair(posterior: Posterior, rng: np.random.Generator) -> Array:
    """The pair whose answer is expected to say most about which point is best, and a little about all the others."""
    dims = posterior.dims
    peaks, anchors = plausible_peaks(posterior, PEAKS, rng), uniform(rng, ANCHORS, dims)
    centre = peaks.mean(0)
    targets = posterior.at(np.concatenate([centre + PEAK_SPREAD * (peaks - centre), anchors]))
    # Plausible peaks and their mirror images lie on both sides of the top, which is what pins it down.
    pair = _best_pair(posterior, targets, np.concatenate([peaks[:48], 2 * centre - peaks[:48], anchors[:24]]))
    for _ in range(ROUNDS):
        moves = JITTER * rng.standard_normal((TRIES, 2, dims)) * (rng.random((TRIES, 2, dims)) < 0.5)
        pair = _best_pair(posterior, targets, np.concatenate([pair, (pair + moves).reshape(-1, dims)]))
    return pair


def _best_pair(posterior: Posterior, targets: Belief, candidates: Array) -> Array:
    """The two candidates whose comparison most reduces the variance of utility differences among the targets."""
    x = candidates.clip(-EDGE, EDGE)
    if posterior.dims > 3:  # in fewer, a corner is hardly farther out than the middle of a side
        x /= np.sqrt(np.square(x).mean(1, keepdims=True) / MAX_RADIUS**2).clip(1)
    belief = posterior.at(x)
    near, far = np.split(belief.covariance(targets), [PEAKS], axis=1)
    near, far = near - near.mean(1, keepdims=True), far - far.mean(1, keepdims=True)
    weight = np.interp(posterior.data.count, *MAP_WEIGHT)
    leverage = _of_differences(near @ near.T / PEAKS + weight * (far @ far.T) / ANCHORS)
    variance = 1 + _of_differences(belief.covariance(belief))
    # An answer is worth φ(z)² / (Φ(z) Φ(-z)), which has nearly the shape of exp(-0.39 z²).
    gain = leverage / variance * np.exp(-0.39 * np.square(belief.mean[:, None] - belief.mean) / variance)
    return x[list(np.unravel_index(gain.argmax(), gain.shape))]


def _of_differences(gram: Array) -> Array:
    """From the inner products of vectors to the squared length of each difference between two."""
    return np.asarray(gram.diagonal()[:, None] + gram.diagonal() - 2 * gram)
