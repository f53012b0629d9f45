"""From the caller's units to the model's box, and back."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from faceserver.preference.box import EDGE
from faceserver.preference.kernel import Array

FARTHEST = 5 * EDGE  # beyond this, a point is taken to be in the wrong units


class Bounds:
    def __init__(self, dims: int, bounds: tuple[ArrayLike, ArrayLike]) -> None:
        try:
            self.lows, self.highs = (np.broadcast_to(np.array(side, float), dims) for side in bounds)
        except TypeError, ValueError:
            raise ValueError(f"bounds must be (low, high), each one number or {dims} numbers") from None
        if not (np.isfinite(np.stack([self.lows, self.highs])).all() and (self.lows < self.highs).all()):
            raise ValueError("bounds are empty or not finite: each low must be below its high")
        self.dims = dims
        self.centre = (self.lows + self.highs) / 2
        self.unit = (self.highs - self.lows) / (2 * EDGE)

    def equal(self, lows: ArrayLike, highs: ArrayLike) -> bool:
        return np.array_equal(self.lows, lows) and np.array_equal(self.highs, highs)

    def checked(self, points: ArrayLike, name: str) -> Array:
        """A copy of shape (n, dims), still in the caller's units."""
        try:
            x = np.array(points, float, ndmin=2)
        except TypeError, ValueError:
            raise ValueError(f"{name} must be numbers, {self.dims} for each point") from None
        if x.shape[1:] != (self.dims,):
            raise ValueError(f"{name} must have shape ({self.dims},) or (n, {self.dims}), not {np.shape(points)}")
        if np.abs(self.scaled(x)).max(initial=0) <= FARTHEST:
            return x
        if np.isfinite(x).all():
            raise ValueError(f"{name} lies far outside the bounds")
        raise ValueError(f"{name} holds NaN or infinity")

    def one_point(self, point: ArrayLike, name: str) -> Array:
        x = self.checked(point, name)
        if len(x) != 1:
            raise ValueError(f"{name} must be one point of shape ({self.dims},)")
        return np.asarray(x[0])

    def separate_points(self, points: Sequence[ArrayLike], names: tuple[str, str]) -> Array:
        """(n, dims) from n arguments. `names` are for messages: that of the first, and that of the others."""
        with suppress(ValueError):  # checking all at once is faster, but cannot name the one at fault
            x = self.checked(np.array(points), "points")
            if len(x) == len(points):
                return x
        first, *others = points
        return np.array([self.one_point(first, names[0]), *(self.one_point(other, names[1]) for other in others)])

    def scaled(self, x: Array) -> Array:
        return np.asarray((x - self.centre) / self.unit)

    def inward(self, points: ArrayLike, name: str) -> Array:
        return self.scaled(self.checked(points, name))

    def outward(self, x: Array) -> Array:
        return np.asarray(np.clip(self.centre + x * self.unit, self.lows, self.highs))
