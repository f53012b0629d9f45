"""A Gibbs sampler for the hierarchical model of people's utilities.

    weights of person i = gains_i × taste_i,    taste_i = design_i @ effects + deviation_i

The first row of `effects` is the taste common to all; further rows belong to groups or to a covariate. The first column
of `design` is each person's conformity, which scatters around 1: without it, someone of quite another taste would pass
for a noisy person of the common one. Deviations are Gaussian, with a full covariance among the terms of single
components. Effects, conformities and the deviations' sizes are each drawn twice, with the tastes held and with the
deviations held, which mixes whether the answers say much or little.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faceserver.preference.kernel import Array
from faceserver.preference.population.basis import LINEAR, SQUARE, Basis
from faceserver.preference.population.details import Details
from faceserver.preference.population.draws import gaussian, standard_deviation, wishart
from faceserver.preference.population.gains import Gains
from faceserver.preference.population.looks import Answers, Looks
from faceserver.preference.threads import one_thread

WARM_UP, STEPS_PER_DRAW = 150, 3
COVARIANCE_BELIEF = 30  # how many people's worth of belief that deviations are independent and alike in size
# Half-Cauchy scales for the deviations in all the terms of one kind together, in units of the noise. People are
# expected to differ mostly in where their ideal lies, but the tails let the answers say otherwise.
SIZE_SCALES = np.array([1.0, 0.2, 0.05, 0.3, 0.3])
EFFECT_TAILS = 4  # degrees of freedom: one component may differ much while the others hardly do
CONFORMITY_SD, CONFORMITY_BELIEF = 0.25, 1  # the prior's guess, and how many people's worth of belief it carries
SMALLEST_EFFECT = 1e-3  # the variance of all the terms of one kind together, below which it makes no difference


@dataclass(frozen=True)
class Draw:
    weights: Array  # (n, q) of each person's utility, in units of their own noise
    details: Array  # (n, r) more of them
    effects: Array  # (k, q)
    deviation_precision: Array  # (q, q)
    conformity_sd: float


@one_thread()
def sample(people: Sequence[Answers], basis: Basis, count: int, covariates: Array | None = None) -> list[Draw]:
    """`covariates` is (n, k − 1). The draws depend neither on who the people are nor on the order they come in."""
    design = np.ones((len(people), 1))
    if covariates is not None:
        design = np.column_stack([design, covariates])
    order = sorted(range(len(people)), key=lambda person: people[person].fingerprint())
    chain = _Chain([people[person] for person in order], basis, design[order])
    for _ in range(WARM_UP):
        chain.step()
    draws = []
    for _ in range(count):
        for _ in range(STEPS_PER_DRAW):
            chain.step()
        draw = Draw(
            weights=(chain.gains.of_terms() * chain.tastes)[np.argsort(order)],
            details=np.outer(chain.strengths()[np.argsort(order)], chain.details.weights),
            effects=chain.effects,
            deviation_precision=chain.deviation_precision(),
            conformity_sd=chain.conformity_sd,
        )
        draws.append(draw)
    return draws


class _Chain:
    def __init__(self, people: Sequence[Answers], basis: Basis, design: Array) -> None:
        self.rng = np.random.default_rng(0)
        self.design = design  # (n, k)
        self.conformity_sd = CONFORMITY_SD
        self.looks = Looks(people, basis)
        self.details = Details(self.looks)
        seen = (basis.kinds == LINEAR) | (self.looks.precisions.sum(0).diagonal() > 1e-9)
        self.gains = Gains(len(people), basis, seen)
        self.terms_of_kind = np.equal.outer(np.unique(basis.kinds), basis.kinds).astype(float)  # (kinds, q)
        self.counts = self.terms_of_kind.sum(1)
        self.size_scales = SIZE_SCALES[np.unique(basis.kinds)]
        self.main_terms = 3 * basis.dims  # those of single components

        start = np.where(basis.kinds <= SQUARE, 0.5, 0.1) / (self.counts @ self.terms_of_kind)
        self.tastes = self.rng.standard_normal((len(people), len(start))) * np.sqrt(start)
        self.effects: Array = np.zeros((design.shape[1], len(start)))
        self.effect_variances = np.tile(start, (len(self.effects), 1))
        # A deviation is `sizes`, one for each kind of term, times a vector whose precision is `shape`.
        self.sizes = np.sqrt(start)
        self.shape = np.eye(len(start))
        # Each person's log likelihood is shift · taste − taste · precision · taste / 2, until looks or gains change.
        self.shifts = np.zeros(self.tastes.shape)
        self.precisions = np.zeros(self.looks.precisions.shape)

    def step(self) -> None:
        gains = self.gains.of_terms()
        weights, strengths = gains * self.tastes, self.strengths()
        shifts = self.looks.draw_shifts(np.hstack([weights, np.outer(strengths, self.details.weights)]), self.rng)
        shifts = self.details.draw(shifts, weights, strengths, self.rng)
        terms, values = self.gains.prior_as_looks(weights)
        self.shifts = gains * (shifts + values * terms)
        np.multiply(terms[:, :, None], terms[:, None, :], out=self.precisions)
        self.precisions += self.looks.precisions
        self.precisions *= gains[:, :, None]
        self.precisions *= gains[:, None, :]

        self._draw_tastes()
        self._draw_conformities()
        self._draw_effects_given_tastes()
        self._draw_effects_given_deviations()
        self._draw_effect_variances()
        self._draw_shape()
        self._draw_sizes()
        self.gains.draw(self.tastes, shifts, self.looks.precisions, self.rng)

    def strengths(self) -> Array:
        """(n,) how much of the common taste each person has. What the details say of this is ignored."""
        return np.asarray(self.gains.overall() * self.design[:, 0])

    def deviation_precision(self) -> Array:
        return np.asarray(self.shape / np.outer(self.sizes, self.sizes))

    def _deviations(self) -> Array:
        return np.asarray(self.tastes - self.design @ self.effects)

    def _slopes(self, tastes: Array) -> Array:
        """(n, q) of each person's log likelihood."""
        return np.asarray(self.shifts - (self.precisions @ tastes[:, :, None])[:, :, 0])

    def _draw_tastes(self) -> None:
        prior = self.deviation_precision()
        shifts = self.shifts + self.design @ self.effects @ prior
        for person, noise in enumerate(self.rng.standard_normal(self.tastes.shape)):
            self.tastes[person] = gaussian(prior + self.precisions[person], shifts[person], noise)

    def _draw_conformities(self) -> None:
        common = self.effects[0]
        along = self.deviation_precision() @ common
        self._move_conformities(slopes=self._deviations() @ along, curvatures=common @ along)
        moves = self._move_conformities(self._slopes(self.tastes) @ common, self.precisions @ common @ common)
        self.tastes += np.outer(moves, common)
        self.conformity_sd = standard_deviation(self.design[:, 0] - 1, CONFORMITY_SD, CONFORMITY_BELIEF, self.rng)

    def _move_conformities(self, slopes: Array, curvatures: Array) -> Array:
        """From their log likelihood around the present values. Says how far each moved."""
        precisions = curvatures + 1 / self.conformity_sd**2
        pulls = slopes + (1 - self.design[:, 0]) / self.conformity_sd**2
        moves = np.asarray(self.rng.normal(pulls / precisions, precisions**-0.5))
        self.design[:, 0] += moves
        return moves

    def _draw_effects(self, precision: Array, shifts: Array) -> None:
        precision += np.diag(1 / self.effect_variances.ravel())
        self.effects = gaussian(precision, shifts.ravel(), self.rng.standard_normal(shifts.size)).reshape(shifts.shape)

    def _draw_effects_given_tastes(self) -> None:
        prior = self.deviation_precision()
        precision = np.asarray(np.kron(self.design.T @ self.design, prior), float)
        self._draw_effects(precision, self.design.T @ self.tastes @ prior)

    def _draw_effects_given_deviations(self) -> None:
        deviations = self._deviations()
        products = self.design[:, :, None] * self.design[:, None, :]  # (n, k, k)
        blocks = np.asarray(np.tensordot(products, self.precisions, (0, 0)), float)  # (k, k, q, q)
        precision = blocks.transpose(0, 2, 1, 3).reshape(self.effects.size, -1)
        self._draw_effects(precision, self.design.T @ self._slopes(deviations))
        self.tastes = self.design @ self.effects + deviations

    def _draw_effect_variances(self) -> None:
        """Each effect is Student's t, with a scale for each row and kind of term that has a vague gamma prior."""
        shapes = 0.5 * EFFECT_TAILS * self.counts + 0.25
        rates = 0.5 * EFFECT_TAILS * (1 / self.effect_variances) @ self.terms_of_kind.T + 0.25 * self.counts
        scales = self.rng.standard_gamma(shapes, rates.shape) / rates
        scales = np.maximum(scales, SMALLEST_EFFECT / self.counts) @ self.terms_of_kind
        spreads = EFFECT_TAILS * scales + self.effects**2
        self.effect_variances = spreads / self.rng.chisquare(EFFECT_TAILS + 1, spreads.shape)

    def _draw_shape(self) -> None:
        """Wishart among the terms of single components, and one precision for each other kind."""
        standard = self._deviations() / self.sizes
        people, main = len(standard), self.main_terms
        squares = self.terms_of_kind @ np.square(standard).sum(0)
        precisions = self.rng.chisquare(COVARIANCE_BELIEF + people * self.counts) / (COVARIANCE_BELIEF + squares)
        self.shape = np.diag(precisions @ self.terms_of_kind)
        scatter = COVARIANCE_BELIEF * np.eye(main) + standard[:, :main].T @ standard[:, :main]
        self.shape[:main, :main] = wishart(scatter, COVARIANCE_BELIEF + main + 1 + people, self.rng)

    def _draw_sizes(self) -> None:
        """With the deviations held in units of their sizes, the sizes are the coefficients of a linear model."""
        means = self.design @ self.effects
        standard = self._deviations() / self.sizes
        parts = standard[:, None, :] * self.terms_of_kind  # (n, kinds, q)
        # A Cauchy distribution is a Gaussian whose precision is drawn too.
        spreads = self.size_scales**2 + self.terms_of_kind @ self.sizes**2
        prior = self.counts * self.rng.chisquare(2, len(spreads)) / spreads
        precision = (parts @ self.precisions @ parts.mT).sum(0) + np.diag(prior)
        shift = self.terms_of_kind @ (standard * self._slopes(means)).sum(0)
        sizes = gaussian(precision, shift, self.rng.standard_normal(len(shift)))
        # A size of nearly 0 would make the deviations' precision too large to compute with.
        self.sizes = np.copysign(np.abs(sizes).clip(1e-4), sizes) @ self.terms_of_kind
        self.tastes = means + standard * self.sizes
