"""Which pair to show next."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from faceserver.preference.kernel import EDGE, Array
from faceserver.preference.posterior import Belief, Posterior
from faceserver.preference.search import extreme, highest, plausible_peaks, uniform

Q = dict(
    peaks=128, steps=8, anchors=48, mapw=0.03, rounds=4, tries=32, jit=0.6, rad=1.65, shrink=0.7, mind=1.0, cand=48
)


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
    dims = posterior.dims
    peaks = plausible_peaks(posterior, Q["peaks"], Q["steps"], rng)
    centre = peaks.mean(0)
    anchors = uniform(rng, Q["anchors"], dims)
    targets = posterior.at(np.concatenate([centre + Q["shrink"] * (peaks - centre), anchors]))
    n = len(peaks)

    def leverage(belief):
        c = belief.covariance(targets)
        a, b = c[:, :n], c[:, n:]
        return np.concatenate(
            [
                (a - a.mean(1, keepdims=True)) / np.sqrt(n),
                (b - b.mean(1, keepdims=True)) * np.sqrt(Q["mapw"] / len(anchors)),
            ],
            1,
        )

    def gaps(g):
        return g.diagonal()[:, None] + g.diagonal() - 2 * g

    def best_pair(x):
        x = x.clip(-EDGE, EDGE)
        x = x * np.minimum(1, Q["rad"] / np.sqrt((x * x).mean(1, keepdims=True) + 1e-12))
        belief = posterior.at(x)
        lev = leverage(belief)
        total = 1 + gaps(belief.covariance(belief))
        gain = gaps(lev @ lev.T) / total * np.exp(-0.39 * np.square(belief.mean[:, None] - belief.mean) / total)
        return x[list(np.unravel_index(gain.argmax(), gain.shape))]

    k = Q["cand"]
    pair = best_pair(np.concatenate([peaks[:k], 2 * centre - peaks[:k], anchors[: k // 2]]))
    for r in range(Q["rounds"]):
        jitter = Q["jit"] * rng.standard_normal((Q["tries"], 2, dims)) * (rng.random((Q["tries"], 2, dims)) < 0.5)
        pair = best_pair(np.concatenate([pair, (pair + jitter).reshape(-1, dims)]))
    return pair
