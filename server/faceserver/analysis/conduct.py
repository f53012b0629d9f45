"""Signs in the answers themselves that someone was not doing the task. They need no model."""

import math
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from faceserver.settings.design import Design
from faceserver.trials.roles import FOIL, OBVIOUS
from faceserver.trials.trial import TrialRecord

FAST_S = 0.3
FAST_SHARE = 0.2
PLACE_P = 0.001  # strict, since `status` looks again after every answer
PLACE_EXCESS = 0.1  # above an even share
ONE_LEVEL_SHARE = 0.9
TIMEOUT_SHARE = 0.1
CATCH_SHARE = 0.5  # missed
ENOUGH_CATCHES = 3
INTERRUPTED_SHARE = 0.1
SMALL_SHARE = 0.1
ENOUGH = 10
UNFINISHED = "unfinished"


@dataclass(frozen=True)
class Share:
    count: int
    of: int

    @property
    def value(self) -> float:
        return self.count / self.of if self.of else math.nan

    @classmethod
    def true(cls, values: Sequence[bool]) -> Self:
        return cls(count=sum(values), of=len(values))

    @classmethod
    def pooled(cls, shares: Sequence[Share]) -> Self:
        return cls(count=sum(share.count for share in shares), of=sum(share.of for share in shares))


@dataclass(frozen=True)
class PlaceUse:
    """How often each place was picked, by its name."""

    shares: dict[str, Share]

    @classmethod
    def of(cls, names: Sequence[str], picked: Sequence[int]) -> Self:
        if not picked:
            return cls({})
        return cls({name: Share(picked.count(place), len(picked)) for place, name in enumerate(names)})

    @property
    def favourite(self) -> str:
        return max(self.shares, key=lambda name: self.shares[name].count, default="")

    @property
    def p_value(self) -> float:
        """The favourite's binomial tail, times the number of places. For two, that is the two-sided test."""
        if not self.shares:
            return math.nan
        places, share = len(self.shares), self.shares[self.favourite]
        ways = sum(math.comb(share.of, rest) * (places - 1) ** rest for rest in range(share.of - share.count + 1))
        return min(1.0, float(places * ways / places**share.of))

    @property
    def is_biased(self) -> bool:
        if not self.shares:
            return False
        excess = self.shares[self.favourite].value - 1 / len(self.shares)
        return excess > PLACE_EXCESS and self.p_value < PLACE_P


@dataclass(frozen=True, kw_only=True)
class Conduct:
    """In one task."""

    best_places: PlaceUse
    worst_places: PlaceUse
    commonest_level: Share  # of the responses to single faces
    fast: Share
    timeouts: Share
    interrupted: Share  # by a loss of focus or of full screen
    small: Share  # of the trials in a browser
    caught: Share  # catch trials that went the wrong way
    median_rt_s: float

    @classmethod
    def of(cls, trials: Sequence[TrialRecord], *, places_known: bool = True, smallest_px: float = 0) -> Self:
        scored = [trial for trial in trials if trial.kind != "practice"]
        answered = [trial for trial in scored if trial.response is not None]
        times = [trial.decision_time_s for trial in answered if trial.decision_time_s is not None]
        levels = Counter(trial.response for trial in answered if trial.format.faces == 1)
        sizes = [trial.face_css_px for trial in scored if trial.face_css_px is not None]
        best_places, worst_places = _place_use(answered if places_known else [])
        return cls(
            best_places=best_places,
            worst_places=worst_places,
            commonest_level=Share(max(levels.values(), default=0), levels.total()),
            fast=Share.true([seconds < FAST_S for seconds in times]),
            timeouts=Share(len(scored) - len(answered), len(scored)),
            interrupted=Share.true([trial.interrupted or trial.left_full_screen for trial in scored]),
            small=Share.true([round(size) < smallest_px for size in sizes]),
            caught=Share.true([lead <= 0 for lead in leads(OBVIOUS, FOIL, answered)]),
            median_rt_s=statistics.median(times) if times else math.nan,
        )

    @property
    def flags(self) -> list[str]:
        flags = []
        if self.best_places.is_biased:
            what = "side" if len(self.best_places.shares) == 2 else "place"
            flags.append(f"{what} bias ({self.best_places.favourite})")
        if self.worst_places.is_biased:
            flags.append(f"place bias for the worst ({self.worst_places.favourite})")
        if self.commonest_level.of >= 2 * ENOUGH and self.commonest_level.value > ONE_LEVEL_SHARE:
            flags.append("one rating throughout")
        if self.fast.of >= ENOUGH and self.fast.value > FAST_SHARE:
            flags.append("very fast answers")
        if self.timeouts.of >= ENOUGH and self.timeouts.value > TIMEOUT_SHARE:
            flags.append("many timeouts")
        if self.interrupted.of >= ENOUGH and self.interrupted.value > INTERRUPTED_SHARE:
            flags.append("often interrupted")
        if self.small.of >= ENOUGH and self.small.value > SMALL_SHARE:
            flags.append("faces too small")
        if self.caught.of >= ENOUGH_CATCHES and self.caught.value >= CATCH_SHARE:
            flags.append("failed catch trials")
        return flags


def smallest_px(design: Design, task: str) -> int:
    return min(design.settings.online.smallest_px, design.face_size(task))


def leads(role: str, rival: str, trials: Sequence[TrialRecord]) -> list[float]:
    """By how much a face in one role scored above its best rival: in its trial, or in turn if faces stood alone."""
    found: list[float] = []
    alone: dict[str, list[float]] = {role: [], rival: []}
    for trial in trials:
        if trial.response is None or not trial.roles:
            continue
        scored = list(zip(trial.roles, trial.format.scores(trial.response), strict=True))
        own = [score for name, score in scored if name == role]
        others = [score for name, score in scored if name == rival]
        if len(scored) == 1:
            alone[role] += own
            alone[rival] += others
        elif own and others:
            found.append(own[0] - max(others))
    return found + [own - other for own, other in zip(alone[role], alone[rival], strict=False)]


def _place_use(answered: Sequence[TrialRecord]) -> tuple[PlaceUse, PlaceUse]:
    """Of the best face and of the worst. Where a file mixes formats in one task, the commonest counts."""
    formats = Counter(trial.format for trial in answered if trial.format.faces > 1)
    if not formats:
        return PlaceUse({}), PlaceUse({})
    format = formats.most_common(1)[0][0]
    best, worst = [], []
    for trial in answered:
        if trial.response is not None and trial.format == format:
            scores = format.scores(trial.response)
            best.append(scores.index(max(scores)))
            if format.faces > 2 and scores.count(min(scores)) == 1:
                worst.append(scores.index(min(scores)))
    return PlaceUse.of(format.places, best), PlaceUse.of(format.places, worst)
