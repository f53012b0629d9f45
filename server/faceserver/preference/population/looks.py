"""Answers as the outcome of noisy looks at faces.

Given what each look came to, a person's answers are a linear regression on the terms of their utility, with unit
noise. So the sampler draws the looks, and is exact for every kind of answer. A Gaussian stand-in for the likelihood
would be cheaper, but after 40 adaptive pairs it overstates what people share by 0.1.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from faceserver.preference.answers import Answer, Choice, RatedPoint
from faceserver.preference.bounds import Bounds
from faceserver.preference.kernel import Array
from faceserver.preference.likelihoods.base import LAPSE
from faceserver.preference.population.basis import Basis
from faceserver.preference.population.draws import from_grid

if TYPE_CHECKING:
    from faceserver.preference.learner import Learner

Rows = NDArray[np.intp]
LOOK_SD = np.sqrt(0.5)  # the difference between two looks has unit noise
_LOG_SHARPNESSES = np.linspace(-2, 2.5, 181)  # of a rater: how many SDs of their noise one level spans


@dataclass(frozen=True)
class Answers:
    """One person's, with the points in the model's box."""

    dims: int
    choices: dict[tuple[int, bool], Array]  # (options, has_worst) -> (choices, options, d), the winner first
    rated: Array  # (ratings, d)
    ratings: Array  # (ratings,)
    levels: int

    @classmethod
    def of(cls, learner: Learner, extra: Sequence[Answer] = ()) -> Answers:
        bounds, answers = Bounds(learner.dims, (learner.lows, learner.highs)), [*learner.answers, *extra]
        choices = defaultdict(list)
        for answer in answers:
            if isinstance(answer, Choice):
                choices[len(answer.points), answer.has_worst].append(answer.points)
        ratings = [answer for answer in answers if isinstance(answer, RatedPoint)]
        return cls(
            dims=learner.dims,
            choices={form: bounds.scaled(np.array(choices[form])) for form in sorted(choices)},
            rated=bounds.scaled(np.reshape([rating.point for rating in ratings], (-1, learner.dims))),
            ratings=np.array([rating.level for rating in ratings], float),
            levels=learner.levels or 0,
        )

    def points(self) -> Array:
        """(n, d) each different point that was shown."""
        shown = [points.reshape(-1, self.dims) for points in self.choices.values()]
        return np.unique(np.concatenate([*shown, self.rated]), axis=0)

    def fingerprint(self) -> bytes:
        """Puts people in an order that depends on their answers alone."""
        arrays = [*self.choices.values(), self.rated, self.ratings]
        return sha256(b"".join(array.astype(np.float32).tobytes() for array in arrays)).digest()


def basis_for(people: Sequence[Answers]) -> Basis:
    shown = np.concatenate([answers.points() for answers in people])
    stimuli = np.unique(shown, axis=0)
    return Basis(people[0].dims, common_stimuli=stimuli if len(stimuli) <= len(shown) / 2 else None)


@dataclass(frozen=True)
class _Choices:
    """All choices of one form. Each has a row for every loser: the winner's look minus theirs, decorrelated."""

    rows: Rows  # (choices, options − 1)
    has_worst: bool

    def draw(self, looks: Array, means: Array, rng: np.random.Generator) -> None:
        """Keeps one of a few fresh sets of looks, or the present set, by how well each explains the answer."""
        choices, losers = self.rows.shape
        outcomes = (losers + 1) * losers if self.has_worst else losers + 1
        candidates = means[self.rows] + rng.standard_normal((min(outcomes, 6) + 2, choices, losers))
        candidates[0] = looks[self.rows]
        margins = candidates @ _noise_root(losers).T
        agrees = (margins > 0).all(2)
        if self.has_worst:
            agrees &= margins.argmax(2) == losers - 1
        cumulative = np.where(agrees, 1 - LAPSE + LAPSE / outcomes, LAPSE / outcomes).cumsum(0)
        kept = (cumulative < rng.random(choices) * cumulative[-1]).sum(0)
        looks[self.rows] = candidates[kept, np.arange(choices)]


class _Ratings:
    """One person's ratings. Their use of the scale is their own: its middle, a steady drift, and its sharpness."""

    def __init__(self, ratings: Array, levels: int, terms: Array, first_row: int) -> None:
        count = len(ratings)
        self.rows = first_row + np.arange(count)
        self.unrounded = ratings
        self.lows = np.where(self.unrounded == 1, -np.inf, self.unrounded - 0.5)
        self.highs = np.where(self.unrounded == levels, np.inf, self.unrounded + 0.5)
        self.habits = np.linalg.qr(np.column_stack([np.ones(count), np.arange(count)]))[0]  # (count, 2), orthonormal
        self.whole_terms = terms / LOOK_SD
        self.terms = self._without_habits(self.whole_terms)
        self.sharpness = 1.0

    def _without_habits(self, values: Array) -> Array:
        return np.asarray(values - self.habits @ (self.habits.T @ values))

    def draw(self, looks: Array, weights: Array, rng: np.random.Generator) -> None:
        utilities = self.whole_terms @ weights
        habits = self.habits.T @ (self.sharpness * self.unrounded - utilities)
        means = utilities + self.habits @ (habits + rng.standard_normal(len(habits)))
        below, above = ndtr(self.sharpness * np.array([self.lows, self.highs]) - means)
        noise = ndtri(rng.uniform(below, above).clip(1e-9, 1 - 1e-9))
        self.unrounded = ((means + noise) / self.sharpness).clip(self.lows, self.highs)

        centred, sharpnesses = self._without_habits(self.unrounded), np.exp(_LOG_SHARPNESSES)
        log_density = (len(centred) - len(habits)) * _LOG_SHARPNESSES - 0.5 * _LOG_SHARPNESSES**2
        log_density += sharpnesses * (centred @ utilities) - 0.5 * sharpnesses**2 * (centred @ centred)
        self.sharpness = float(np.exp(from_grid(_LOG_SHARPNESSES, log_density, rng)))
        looks[self.rows] = self.sharpness * centred


def _noise_root(losers: int) -> Array:
    """Differences from one winner share the noise of the look at that winner."""
    return np.asarray(np.linalg.cholesky(np.eye(losers) + 1) * LOOK_SD)


class Looks:
    """Of several people. Given the looks, log p(answers | weights w) = shift · w − w · precision · w / 2.

    The weights are on the basis's q terms and then its r details, and the precision is kept in those blocks.
    """

    def __init__(self, people: Sequence[Answers], basis: Basis) -> None:
        self._terms: list[Array] = []  # per person: (rows, q + r)
        self._raters: dict[int, _Ratings] = {}
        forms: dict[tuple[int, bool], list[Rows]] = defaultdict(list)
        row = 0
        for person, answers in enumerate(people):
            blocks = [basis.terms_and_details(np.empty((0, basis.dims)))]
            for (options, has_worst), points in answers.choices.items():
                terms = basis.terms_and_details(points.reshape(-1, basis.dims)).reshape(len(points), options, -1)
                differences = np.linalg.inv(_noise_root(options - 1)) @ (terms[:, :1] - terms[:, 1:])
                blocks.append(np.concatenate(differences))
                forms[options, has_worst].append(row + np.arange(len(blocks[-1])).reshape(-1, options - 1))
                row += len(blocks[-1])
            if len(answers.ratings) > 2:  # two are used up by the middle and the drift
                terms = basis.terms_and_details(answers.rated)
                self._raters[person] = _Ratings(answers.ratings, answers.levels, terms, first_row=row)
                blocks.append(self._raters[person].terms)
                row += len(answers.ratings)
            self._terms.append(np.concatenate(blocks))

        self._choices = [_Choices(np.concatenate(rows), has_worst) for (_, has_worst), rows in sorted(forms.items())]
        self._looks = np.zeros(row)
        self._by_person = np.split(self._looks, np.cumsum([len(terms) for terms in self._terms])[:-1])  # views
        parts = [np.split(terms, [len(basis.kinds)], axis=1) for terms in self._terms]
        self.precisions = np.array([terms.T @ terms for terms, _ in parts])  # (n, q, q)
        self.cross_precisions = np.array([terms.T @ details for terms, details in parts])  # (n, q, r)
        self.detail_precisions = np.array([details.T @ details for _, details in parts])  # (n, r, r)

    def draw_shifts(self, weights: Array, rng: np.random.Generator) -> Array:
        """(n, q + r) each person's weights -> (n, q + r) their shift, after drawing the looks anew."""
        means = np.concatenate([terms @ own for terms, own in zip(self._terms, weights, strict=True)])
        for choices in self._choices:
            choices.draw(self._looks, means, rng)
        for person, ratings in self._raters.items():
            ratings.draw(self._looks, weights[person], rng)
        return np.array([looks @ terms for looks, terms in zip(self._by_person, self._terms, strict=True)])
