"""What a study learned about its people as a whole, in the form of a prior for the next person."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from faceserver.preference.kernel import Array, features
from faceserver.preference.population.basis import RAW_VARIANCES, Basis
from faceserver.preference.population.looks import Answers, basis_for
from faceserver.preference.population.sampler import Draw, sample
from faceserver.preference.specification import MAX_DIMS
from faceserver.preference.threads import one_thread

if TYPE_CHECKING:
    from faceserver.preference.learner import Learner

FORMAT = "facelab population 1"
MIN_PEOPLE = 3  # fewer have no scatter to speak of, and their mean would be too near one person's taste
MAX_FILE_BYTES = 20_000_000
DRAWS, NEWCOMERS_PER_DRAW = 150, 100


@dataclass(frozen=True, eq=False, kw_only=True)
class Population:
    """A new person's utility is scale × features(x) @ weights, with Gaussian weights and a log-normal scale.

    It holds means and covariances over people, and no ID, answer or estimate of any one of them.
    """

    people: int
    lows: tuple[float, ...]
    highs: tuple[float, ...]
    trend_mean: Array  # (q,) of the weights on `kernel.features`
    trend_covariance: Array  # (q, q)
    consistency_sd: float  # of the log of the scale
    charm_variance: float = 0.0  # of what single stimuli add to a utility, where the people had them in common
    space_sha256: str = ""  # of the face space whose components the axes are
    task: str = ""

    @property
    def dims(self) -> int:
        return len(self.lows)

    @classmethod
    @one_thread()
    def fit(cls, learners: Iterable[Learner], *, space_sha256: str = "", task: str = "") -> Population:
        """One learner per person, all with the same bounds. Only their answers are used, of whatever kind."""
        answered = [learner for learner in learners if learner.answers]
        if len(answered) < MIN_PEOPLE:
            raise ValueError(f"a population needs at least {MIN_PEOPLE} learners with answers, not {len(answered)}")
        boxes = {(tuple(learner.lows.tolist()), tuple(learner.highs.tolist())) for learner in answered}
        if len(boxes) > 1:
            raise ValueError("the learners of a population must have the same dimensions and bounds")
        lows, highs = boxes.pop()

        people = [Answers.of(learner) for learner in answered]
        basis, rng = basis_for(people), np.random.default_rng(0)
        draws = sample(people, basis, DRAWS)
        consistencies = np.array([basis.spreads(draw.weights) for draw in draws])
        tastes = np.concatenate([_newcomers(draw, basis, rng) for draw in draws])
        count = basis.polynomials  # the features start with these
        weights = np.zeros((len(tastes), _feature_count(basis.dims)))
        weights[:, :count] = tastes[:, :count] / np.sqrt(RAW_VARIANCES[basis.kinds[:count]])
        scale = consistencies.mean()
        weights *= scale
        return cls(
            people=len(answered),
            lows=lows,
            highs=highs,
            trend_mean=weights.mean(0),
            trend_covariance=np.cov(weights.T, dtype=np.float64),
            consistency_sd=float(np.log(consistencies).std()),
            charm_variance=float(np.square(scale * tastes[:, count:]).sum(1).mean()),
            space_sha256=space_sha256,
            task=task,
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for JSON, from which `from_dict` gives the same numbers."""
        values = {field.name: np.asarray(getattr(self, field.name)).tolist() for field in fields(self)}
        return {"format": FORMAT} | values

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Population:
        if not isinstance(data, Mapping) or not str(data.get("format")).startswith("facelab population"):
            raise ValueError("it is not a population that facelab wrote")
        if data["format"] != FORMAT:
            raise ValueError("it needs a newer facelab")
        try:
            population = cls(
                people=int(data["people"]),
                lows=tuple(map(float, data["lows"])),
                highs=tuple(map(float, data["highs"])),
                trend_mean=np.array(data["trend_mean"], float),
                trend_covariance=np.array(data["trend_covariance"], float),
                consistency_sd=float(data["consistency_sd"]),
                charm_variance=float(data.get("charm_variance", 0.0)),
                space_sha256=str(data["space_sha256"]),
                task=str(data.get("task", "")),
            )
        except KeyError as error:
            raise ValueError(f"it is damaged: {error} is missing") from None
        except TypeError, ValueError, OverflowError:
            raise ValueError("it is damaged: it holds something else in place of numbers") from None
        population._check()
        return population

    def save(self, path: str | Path) -> None:
        Path(path).write_text(json.dumps(self.to_dict()) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: str | Path) -> Population:
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise ValueError("it is too large to be a population")
        try:
            data = json.loads(Path(path).read_bytes())
        except ValueError, RecursionError:
            raise ValueError("it is not a population that facelab wrote, or it is cut short") from None
        return cls.from_dict(data)

    def _check(self) -> None:
        if not 1 <= self.dims <= MAX_DIMS or len(self.highs) != self.dims:
            raise ValueError("it is damaged: its bounds make no box")
        count, covariance = _feature_count(self.dims), self.trend_covariance
        if self.trend_mean.shape != (count,) or covariance.shape != (count, count):
            raise ValueError("it is damaged: its tables do not fit its dimensions")
        if not all(np.abs(values).max() < 1e6 for values in (self.trend_mean, covariance, self.consistency_sd)):
            raise ValueError("it is damaged: some of its numbers are far too large, or not numbers")
        if not 0 <= self.charm_variance < 1e6:
            raise ValueError("it is damaged: its variances are impossible")
        if not np.allclose(covariance, covariance.T) or np.linalg.eigvalsh(covariance).min() < -1e-9:
            raise ValueError("it is damaged: its covariance is impossible")


def _feature_count(dims: int) -> int:
    return features(np.zeros((1, dims))).size


def _newcomers(draw: Draw, basis: Basis, rng: np.random.Generator) -> Array:
    """(count, q) the utilities of people who were not in the study, each with an SD of 1.

    All have the typical relevances. One that scales a slope and its curvature together leaves the ideal where it is,
    but a Gaussian with that variance would take it for doubt about the ideal, and overshoot after a few answers.
    """
    noise = rng.standard_normal((len(basis.kinds), NEWCOMERS_PER_DRAW))
    deviations = np.linalg.solve(np.linalg.cholesky(draw.deviation_precision).T, noise).T
    weights = np.outer(rng.normal(1, draw.conformity_sd, NEWCOMERS_PER_DRAW), draw.effects[0]) + deviations
    weights[:, ~draw.weights.any(0)] = 0  # terms of which the answers say nothing
    return np.asarray(weights / basis.spreads(weights))
