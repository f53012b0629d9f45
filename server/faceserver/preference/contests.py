"""What a choice among candidate points is worth: the expected fall in the variance of the targets."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from faceserver.preference.kernel import Array
from faceserver.preference.likelihoods.choices import all_positive

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Contests:
    """Each array is (n, n), and describes the difference in utility between two of n candidates."""

    gaps: Array  # its mean
    variance: Array  # with the noise of comparing them
    leverage: Array  # the sum of its squared covariances with the targets

    def best_pair(self) -> list[int]:
        # An answer is worth φ(z)² / (Φ(z) Φ(-z)), which has nearly the shape of exp(-0.39 z²).
        gains = self.leverage / self.variance * np.exp(-0.39 * np.square(self.gaps) / self.variance)
        return [int(index) for index in np.unravel_index(gains.argmax(), gains.shape)]

    def best_addition(self, chosen: list[int]) -> int:
        others = np.delete(np.arange(len(self.gaps)), chosen)
        sets = np.column_stack([np.tile(chosen, (len(others), 1)), others])
        return int(others[self.gains(sets).argmax()])

    def best_moves(self, size: int) -> list[int]:
        """The best set, where the first `size` candidates are a set and candidate i may replace number i % size."""
        stay = np.arange(size)
        moves = np.arange(size, len(self.gaps)).reshape(-1, size)
        one_moved = np.where(np.eye(size, dtype=bool), moves[:, None, :], stay)
        gains = self.gains(one_moved.reshape(-1, size)).reshape(moves.shape)
        best_alone = moves[gains.argmax(0), stay]
        combined = np.array(list(product(*zip(stay, best_alone, strict=True))))
        return [int(index) for index in combined[self.gains(combined).argmax()]]

    def gains(self, sets: Indices) -> Array:
        """(s, size) -> (s,) over each possible winner, its chance times how far it would move the targets."""
        size = sets.shape[1]
        rotations = np.add.outer(np.arange(size), np.arange(size)) % size
        orders = sets.T[rotations].reshape(size, -1)  # (place, size × s) each set once with each member first
        winners, losers = orders[0], orders[1:]
        against = winners * len(self.gaps) + losers  # flat indices
        among = losers[:, None] * len(self.gaps) + losers

        def inner_products(squared_lengths: Array) -> Array:
            """Of the winner's differences from the losers, by the law of cosines."""
            sides = squared_lengths.take(against)
            return np.asarray((sides[:, None] + sides - squared_lengths.take(among)) / 2)

        variance = self.variance - np.eye(len(self.gaps))  # a look does not differ from itself
        log_chance, slope, _ = all_positive(np.eye(size - 1), self.gaps.take(against), inner_products(variance))
        movement = np.einsum("ia,ia->a", np.einsum("ija,ja->ia", inner_products(self.leverage), slope.T), slope.T)
        chance = np.exp(log_chance).reshape(size, -1)
        return np.asarray((chance * movement.reshape(size, -1)).sum(0) / chance.sum(0))
