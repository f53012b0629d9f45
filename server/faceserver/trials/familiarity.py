"""How familiar a face is to someone who has seen certain others. Points are in SD, as in the face space."""

import numpy as np
from scipy.spatial.distance import cdist

from faceserver.preference.kernel import Array

# Distances are root mean squares over the components, so that they mean the same in any number of dimensions.
SAME_FACE = 0.05
LOOK_ALIKE = 0.3
RESEMBLANCE = 0.35


def distances(points: Array, others: Array) -> Array:
    """(n, d), (m, d) -> (n, m)"""
    return np.asarray(cdist(points, others) / np.sqrt(points.shape[1]))


def showings(points: Array, seen: Array, radius: float) -> Array:
    """(n,) how often each point, or one within `radius` of it, was seen."""
    return np.asarray((distances(points, seen) < radius).sum(axis=1), float)


def closeness(points: Array, seen: Array) -> Array:
    """(n, 2) minus the distance to the nearest seen face, and the same softened so that all seen faces count.

    The second is the log of the summed similarity to them, scaled to vary about as much as the first.
    """
    if len(seen) == 0:
        return np.zeros((len(points), 2))
    apart = distances(points, seen)
    nearest = apart.min(axis=1)
    # Relative to the nearest, so that the sum never rounds to 0.
    similarities = np.exp((np.square(nearest)[:, None] - np.square(apart)) / (2 * RESEMBLANCE**2))
    summed = np.log(similarities.sum(axis=1)) * RESEMBLANCE**2 - np.square(nearest) / 2
    return np.column_stack([-nearest, summed])


def familiarity(points: Array, seen: Array) -> Array:
    """(n, 3) showings of the same face, showings of look-alikes, and closeness to the nearest seen face."""
    if len(seen) == 0:
        return np.zeros((len(points), 3))
    apart = distances(points, seen)
    return np.column_stack([(apart < SAME_FACE).sum(axis=1), (apart < LOOK_ALIKE).sum(axis=1), -apart.min(axis=1)])
