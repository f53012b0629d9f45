"""A pair with its response time. Close calls take longer and vary more, as in a diffusion model (Ratcliff 1978).

How strongly they do is one of the person's habits. At zero, a time says nothing and the pair counts as any other.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from faceserver.preference.kernel import Array
from faceserver.preference.likelihoods.base import LAPSE, TIME_HABITS, Gaussians, Moments, density, scalar_moments

TRUST = 0.8  # the power to which a time's likelihood is raised, since nobody's times quite fit it
MIN_TIMES = 3
MIN_VARIATION = 0.05  # the SD of log times; anything more regular comes from a clock, not a decision
STRAY, STRAY_SD = 0.03, 2.0  # the share of times that have another cause, such as a sneeze, and their spread
IMPRESSION_VARIANCE = 0.5  # this share of a choice's noise is in the impression itself, and so in the time too
UNEVENNESS = 0.2  # how much the spread of times grows with their mean

# Over people: the slowing from the easiest pair to the hardest, the log of the spread that is left, the speeding up
# with practice, and the log of the drift per unit of utility. Times are in SD of the person's log times.
HABIT_MEAN = np.array([0.9, np.log(0.9), 0.0, np.log(1.1)])
HABIT_SD = np.array([1.3, 0.2, 0.3, 0.5])

NODES = np.linspace(-4, 4, 32)
NODE_WEIGHTS = density(NODES) / density(NODES).sum()


def vary(seconds: Array) -> bool:
    """Whether there are times enough, and different enough, to say anything."""
    if len(seconds) < MIN_TIMES:
        return False
    lower, _, upper = _middle_range(np.log(seconds))
    return bool(upper - lower > 2 * MIN_VARIATION)


def _middle_range(values: Array) -> Array:
    """The median, and the quantiles that would lie one SD to either side."""
    places = np.array([0.16, 0.5, 0.84]) * (len(values) - 1)
    return np.asarray(np.interp(places, np.arange(len(values)), np.sort(values)))


@dataclass(frozen=True)
class TimedPairs:
    times: Array  # (A,) standardised log times
    practice: Array  # (A,) grows with the answer's number, around 0
    used_habits = TIME_HABITS

    @classmethod
    def of(cls, seconds: Array, numbers: Array) -> TimedPairs:
        logs = np.log(seconds)
        lower, middle, upper = _middle_range(logs)
        reach = 1.5 * (upper - lower)
        logs = logs.clip(middle - reach, middle + reach)  # so that one long pause does not set the scale
        practice = np.log(numbers + 5)
        return cls(times=(logs - logs.mean()) / logs.std(), practice=practice - practice.mean())

    def moments(self, contrasts: Gaussians, habits: Array) -> Moments:
        """By quadrature over each difference."""
        sd = np.sqrt(contrasts.covariance[:, 0, 0] + IMPRESSION_VARIANCE)
        differences = contrasts.mean + sd[:, None] * NODES
        deliberate = (1 - LAPSE) * NODE_WEIGHTS * ndtr(differences / np.sqrt(1 - IMPRESSION_VARIANCE))
        *_, log_drift = HABIT_MEAN + HABIT_SD * habits[TIME_HABITS]
        drift = np.exp(log_drift) * np.abs(differences) + 1e-6
        hardness = np.tanh(drift) / drift  # the mean time of the diffusion: 1 for a tie, towards 0 for an easy pair
        # Only differences between a person's times count. That someone is quick does not make all their pairs easy.
        by_choice = deliberate + LAPSE / 2 * NODE_WEIGHTS
        usual_hardness = ((by_choice * hardness).sum(1) / by_choice.sum(1)).mean()
        if_deliberate, if_lapse = self._densities(hardness - usual_hardness, habits)

        weights = deliberate * if_deliberate + LAPSE / 2 * NODE_WEIGHTS * if_lapse
        probability = weights.sum(1)
        shift = weights @ NODES / probability
        variance = weights @ NODES**2 / probability - shift**2
        narrowing = 1 - variance.clip(0.01) / (NODE_WEIGHTS @ NODES**2)
        return scalar_moments(probability, shift, narrowing, sd)

    def _densities(self, extra_hardness: Array, habits: Array) -> tuple[Array, Array]:
        """Of each time: at each node, and if the answer was a lapse."""
        strength, log_spread, speeding, _ = HABIT_MEAN + HABIT_SD * habits[TIME_HABITS]
        expected = strength * extra_hardness
        spread = np.exp(log_spread + UNEVENNESS * expected)
        times = (self.times + speeding * self.practice)[:, None]
        stray = density(times / STRAY_SD) / STRAY_SD
        usual = (1 - STRAY) * density((times - expected) / spread) / spread + STRAY * stray
        return usual**TRUST, stray**TRUST
