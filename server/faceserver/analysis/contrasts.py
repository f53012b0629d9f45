"""Permutation tests of a difference in taste.

A noisier participant has a flatter map with more error in it, so a plain distance between group means would call a
difference in noise a difference in taste. These tests compare only the directions of the two shared maps, take each
map's length from products between different participants (whose errors are independent), and studentise.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from faceserver.preference.kernel import Array

PERMUTATIONS = 1999
MIN_GROUP = 3


@dataclass(frozen=True)
class Contrast:
    correlation: float  # between the two shared maps, corrected for noise; 1 is the same taste
    p_value: float


def standardised(maps: Array) -> Array:
    """Rows of mean 0 and length 1."""
    centred = maps - maps.mean(-1, keepdims=True)
    return np.asarray(centred / np.linalg.norm(centred, axis=-1, keepdims=True).clip(1e-12))


def comparable(maps: Array, points: Array) -> Array:
    """(n, k) maps at `points`, in few coordinates and without their overall liking for average faces.

    The prior supplies that liking, and supplies more of it to participants whose answers say less.
    """
    dome = standardised(np.square((points - points.mean(0)) / points.std(0)).sum(1))
    maps = standardised(maps)
    maps = standardised(maps - np.outer(maps @ dome, dome))
    return np.asarray(np.linalg.qr(maps.T).R.T)


def between(first: Array, second: Array, permutations: int = PERMUTATIONS) -> Contrast:
    """Two groups of different participants, as rows of `comparable`."""
    maps = np.concatenate([first, second])
    return _test(maps, len(first), False, lambda rng: rng.permutation(len(maps)), permutations)


def within(first: Array, second: Array, permutations: int = PERMUTATIONS) -> Contrast:
    """The same participants in two tasks, row by row."""
    n = len(first)

    def swap(rng: np.random.Generator) -> NDArray[np.int_]:
        return (np.arange(2 * n) + n * np.tile(rng.integers(2, size=n), 2)) % (2 * n)

    return _test(np.concatenate([first, second]), n, True, swap, permutations)


def _test(
    maps: Array, n: int, paired: bool, shuffle: Callable[[np.random.Generator], NDArray[np.int_]], permutations: int
) -> Contrast:
    rng = np.random.default_rng(0)
    observed, correlation = _statistic(maps[:n], maps[n:], paired)
    shuffled = (maps[shuffle(rng)] for _ in range(permutations))
    as_large = sum(_statistic(rows[:n], rows[n:], paired)[0] >= observed - 1e-12 for rows in shuffled)
    return Contrast(correlation, (1 + as_large) / (1 + permutations))


def _shared_length(maps: Array) -> float:
    """The length of a group's shared map, kept away from zero where they share next to nothing."""
    n, total = len(maps), maps.sum(0)
    return float(np.sqrt(max((total @ total - np.square(maps).sum()) / (n * (n - 1)), 0.25 / n)))


def _statistic(first: Array, second: Array, paired: bool) -> tuple[float, float]:
    first, second = first / _shared_length(first), second / _shared_length(second)
    correlation = float(np.clip(first.mean(0) @ second.mean(0), -1, 1))
    samples = [first - second] if paired else [first, -second]
    difference = np.sum([sample.mean(0) for sample in samples], axis=0)
    # Rows whose outer products add up to the covariance of that difference.
    errors = np.concatenate([(rows - rows.mean(0)) / np.sqrt(len(rows) * (len(rows) - 1)) for rows in samples])
    along = first.mean(0) + second.mean(0)
    along /= max(np.linalg.norm(along), 1e-12)
    difference, errors = difference - (difference @ along) * along, errors - np.outer(errors @ along, along)
    products = errors @ errors.T
    spread = np.sqrt(np.square(products).sum() - np.square(products.diagonal()).sum())
    return float((difference @ difference - products.trace()) / max(spread, 1e-12)), correlation
