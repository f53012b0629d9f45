"""One participant's results in one task on one visit."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from faceserver.analysis.conduct import UNFINISHED, Conduct
from faceserver.analysis.consistency import Consistency
from faceserver.analysis.dataset import Box, Run
from faceserver.analysis.evidence import Evidence, replay
from faceserver.analysis.importance import Importance, importance
from faceserver.analysis.profiles import Profile, profile
from faceserver.analysis.surface import GridSummary, summarise_grid
from faceserver.preference import Learner
from faceserver.preference.kernel import Array
from faceserver.preference.surfaces import MeanWeights
from faceserver.trials.procedure import teach

MAP_SIZE = 2048
UNDETERMINED = 0.75  # of the range
IGNORED = 1 / 3  # a component that matters with a lower probability has no best value


@dataclass(frozen=True, kw_only=True)
class Quality:
    """Whether the answers can be believed."""

    conduct: Conduct
    consistency: Consistency
    evidence: Evidence
    finished: bool

    @property
    def flags(self) -> list[str]:
        flags = self.evidence.flags + self.conduct.flags
        return flags if self.finished else [UNFINISHED, *flags]

    @property
    def is_doubtful(self) -> bool:
        """Stopping early is no fault, nor is a validation block that could prove nothing."""
        lacks_evidence = self.finished and not (self.evidence.found or self.evidence.rests_on_familiar_face)
        return lacks_evidence or bool(self.conduct.flags)


@dataclass(frozen=True, kw_only=True)
class Measures:
    """All that takes a fit to work out."""

    evidence: Evidence
    interval: tuple[Array, Array]  # of the best point
    importance: Importance
    grid: GridSummary
    profile: Profile
    mean: MeanWeights  # from their answers alone
    informed_mean: MeanWeights | None  # with the study's population prior, if it has one


@dataclass(frozen=True, kw_only=True)
class Result:
    run: Run
    quality: Quality
    informed: Learner  # with the study's population prior, if it has one: the person's own results come from this
    learner: Learner  # from their answers alone: whatever compares people comes from this
    measures: Measures

    @cached_property
    def map(self) -> Array:
        """`learner`'s posterior mean at points that are the same for everyone."""
        return self.learner.mean(_map_points(tuple(self.learner.lows), tuple(self.learner.highs)))

    @property
    def interval(self) -> tuple[Array, Array]:
        return self.measures.interval

    @property
    def importance(self) -> Importance:
        return self.measures.importance

    @property
    def grid(self) -> GridSummary:
        return self.measures.grid

    @property
    def best(self) -> Array:
        return np.asarray(self.grid.ladder[-1])

    @property
    def flags(self) -> list[str]:
        return self.quality.flags

    @property
    def undetermined(self) -> list[bool]:
        low, high = self.interval
        width = (high - low) / (self.learner.highs - self.learner.lows)
        return [bool(value) for value in (width > UNDETERMINED) | (self.importance.matters < IGNORED)]

    @property
    def on_boundary(self) -> list[bool]:
        place = (self.best - self.learner.lows) / (self.learner.highs - self.learner.lows)
        return [bool(min(share, 1 - share) < 1e-3) for share in place]


@cache
def _map_points(lows: tuple[float, ...], highs: tuple[float, ...]) -> Array:
    return np.random.default_rng(0).uniform(lows, highs, (MAP_SIZE, len(lows)))


def new_learner(box: Box, run: Run, *, informed: bool) -> Learner:
    """One that can be told the run's answers, and has not been."""
    scales = [trial.format.learner_options.get("levels") for trial in run.trials]
    return Learner(
        dims=box.dims,
        bounds=(box.lows, box.highs),
        protocol=run.fitting.protocol,
        model=run.fitting.spec,
        levels=max(filter(None, scales), default=None),
        prior=run.fitting.prior if informed else None,
    )


def fit(box: Box, run: Run, *, informed: bool) -> Learner:
    return teach(new_learner(box, run, informed=informed), run.trials)


def assess(run: Run, evidence: Evidence) -> Quality:
    return Quality(
        conduct=Conduct.of(run.trials, places_known=run.places_known, smallest_px=run.smallest_px),
        consistency=Consistency.of(run.trials),
        evidence=evidence,
        finished=run.finished,
    )


def measure(box: Box, run: Run, grid_file: Path | None = None) -> Measures:
    """With a path, the whole grid is saved there too."""
    informed = new_learner(box, run, informed=True)
    evidence = replay(informed, run.trials)
    alone = informed if run.fitting.prior is None else fit(box, run, informed=False)
    return Measures(
        evidence=evidence,
        grid=summarise_grid(informed, grid_file),
        interval=informed.best_interval(),
        importance=importance(informed, run.trials, box),
        profile=profile(alone),
        mean=alone.mean_weights(),
        informed_mean=None if informed is alone else informed.mean_weights(),
    )


def result_of(box: Box, run: Run, measures: Measures) -> Result:
    """Fits nothing, and nor do its learners while only their means are asked for."""
    informed = alone = fit(box, run, informed=False)
    alone.recall(measures.mean)
    if measures.informed_mean:
        informed = fit(box, run, informed=True)
        informed.recall(measures.informed_mean)
    return Result(run=run, quality=assess(run, measures.evidence), informed=informed, learner=alone, measures=measures)
