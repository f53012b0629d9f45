"""Whether a participant had any preference at all, from predictions made before each answer.

Cross-validation would be invalid here: later faces were chosen by earlier answers, so they leak them. Before each
answer the model puts a stake on each face instead. For someone who answers at random each stake is as likely won as
lost, whatever came before, so the winnings are a martingale. What the faces' familiarity predicts of the stakes is
taken out of them first, so that picking the familiar face wins nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from facecommon.messages import Kind
from faceserver.analysis.conduct import Share
from faceserver.preference import Learner
from faceserver.preference.box import EDGE
from faceserver.preference.kernel import Array
from faceserver.trials.familiarity import familiarity
from faceserver.trials.procedure import teach
from faceserver.trials.trial import TrialRecord

ALPHA = 0.03
REFITTED_SINGLY = 150  # trials; later ones are predicted in batches of a tenth of those before
REMEMBERED_TRIALS = 1000
REFERENCE_POINTS = 64
RECENT_RATINGS = 5
_NOTHING = 1e-9


@dataclass(frozen=True, kw_only=True)
class Evidence:
    predicted: Share  # main trials that went the model's way
    validation: Share
    p_value: float
    # The test passes only if validation trials count in which the favourite had been shown more often than its rival.
    rests_on_familiar_face: bool

    @property
    def found(self) -> bool:
        return self.p_value < ALPHA

    @property
    def flags(self) -> list[str]:
        if self.found:
            return []
        if self.rests_on_familiar_face:
            return ["preference not told apart from familiarity"]
        return ["no evidence of preference"]


@dataclass(frozen=True, kw_only=True)
class Bet:
    """One trial, with a row for each face."""

    kind: Kind
    stakes: Array
    scores: Array
    confounds: Array  # (faces, measures) what else might explain the scores, the number of showings first


@dataclass(frozen=True)
class _Winnings:
    total: float = 0.0
    variance: float = 0.0  # of the total, for someone who answers at random

    def __add__(self, other: _Winnings) -> _Winnings:
        return _Winnings(self.total + other.total, self.variance + other.variance)

    @property
    def p_value(self) -> float:
        if self.variance < _NOTHING:
            return 1.0
        return float(ndtr(-self.total / np.sqrt(self.variance)))


def replay(learner: Learner, trials: Sequence[TrialRecord]) -> Evidence:
    """Teaches `learner` the trials in order, asking it about each one first."""
    return judge(place_bets(learner, trials))


def place_bets(learner: Learner, trials: Sequence[TrialRecord], first: int = 0) -> list[Bet]:
    """On the trials from `first` on. The learner has been taught those before, and is taught these."""
    # A repeat is left out of the test: memory of the first showing is not preference.
    tested = [place for place, trial in enumerate(trials) if place >= first and _is_tested(trial)]
    centre, unit = (learner.lows + learner.highs) / 2, (learner.highs - learner.lows) / (2 * EDGE)
    shown = np.vstack([np.empty((0, learner.dims)), *((trial.points - centre) / unit for trial in trials)])
    starts = np.cumsum([0, *(len(trial.points) for trial in trials)])
    reference = np.random.default_rng(0).uniform(learner.lows, learner.highs, (REFERENCE_POINTS, learner.dims))

    bets = []
    for batch in _batches(tested):
        for place in batch:
            trial = trials[place]
            assert trial.response is not None
            seen = shown[starts[max(0, place - REMEMBERED_TRIALS)] : starts[place]]
            bet = Bet(
                kind=trial.kind,
                stakes=_stakes(learner, trial.points, reference),
                scores=np.array(trial.format.scores(trial.response)),
                confounds=familiarity(shown[starts[place] : starts[place + 1]], seen),
            )
            bets.append(bet)
        teach(learner, [trials[place] for place in batch])
    return bets


def _is_tested(trial: TrialRecord) -> bool:
    return trial.response is not None and trial.kind in ("main", "validation")


def _batches(places: list[int]) -> list[list[int]]:
    batches, done = [], 0
    while done < len(places):
        size = 1 if done < REFITTED_SINGLY else done // 10
        batches.append(places[done : done + size])
        done += size
    return batches


def _stakes(learner: Learner, points: Array, reference: Array) -> Array:
    """Each face's mean lead in chance over the others. A face that stands alone gets its utility above the average."""
    if len(points) == 1:
        utilities = learner.mean(np.vstack([points, reference]))
        return np.asarray(utilities[:1] - utilities[1:].mean())
    first, second = np.triu_indices(len(points), 1)
    leads = np.zeros((len(points), len(points)))
    leads[first, second] = 2 * learner.probability(points[first], points[second]) - 1
    return np.asarray((leads - leads.T).mean(axis=1))


def judge(bets: Sequence[Bet]) -> Evidence:
    main = _Stretch([bet for bet in bets if bet.kind == "main"], in_time=True)
    validation = _Stretch([bet for bet in bets if bet.kind == "validation"], in_time=False)
    p_value = (main.fair_winnings + validation.fair_winnings).p_value
    passes_as_shown = (main.fair_winnings + validation.plain_winnings).p_value < ALPHA
    return Evidence(
        predicted=main.hits,
        validation=validation.hits,
        p_value=p_value,
        rests_on_familiar_face=p_value >= ALPHA and validation.is_uneven and passes_as_shown,
    )


class _Stretch:
    """The trials of one kind. Familiarity may sway them otherwise than it sways the rest."""

    def __init__(self, bets: list[Bet], *, in_time: bool) -> None:
        together = _against_each_other([bet for bet in bets if len(bet.stakes) > 1])
        alone = _against_other_trials([bet for bet in bets if len(bet.stakes) == 1], in_time=in_time)
        self.plain_winnings = _winnings_of_choices(together, fair=False)
        self.fair_winnings = _winnings_of_choices(together, fair=True) + _winnings_of_ratings(alone)
        self.is_uneven = any(bet.confounds[:, 0].any() for bet in together)

        # The model's favourite was chosen, or a rating fell on the side of the mean that the model expected.
        hits = [bet.stakes.argmax() == bet.scores.argmax() for bet in together if np.ptp(bet.stakes) > _NOTHING]
        hits += [bet.stakes @ bet.scores > 0 for bet in alone if abs(bet.stakes @ bet.scores) > _NOTHING]
        self.hits = Share.true([bool(hit) for hit in hits])


def _against_each_other(bets: list[Bet]) -> list[Bet]:
    """Each face's score and familiarity, relative to the others in its trial."""
    compared = []
    for bet in bets:
        leads = bet.confounds[:, None] - bet.confounds[None, :]
        ranks = np.where(np.abs(leads) > _NOTHING, np.sign(leads), 0).mean(axis=1)
        compared.append(replace(bet, scores=bet.scores - bet.scores.mean(), confounds=ranks))
    return compared


def _against_other_trials(bets: list[Bet], *, in_time: bool) -> list[Bet]:
    """Each face relative to the others in its block. Main ratings may also drift, and follow the last ones."""
    if not bets:
        return []
    stakes = np.concatenate([bet.stakes for bet in bets])
    scores = np.concatenate([bet.scores for bet in bets])
    confounds = np.vstack([bet.confounds for bet in bets])
    stakes, scores = _standardised(stakes), _standardised(scores)
    if in_time:
        previous = np.concatenate([[0], scores[:-1]])
        recent = np.convolve(previous, np.ones(RECENT_RATINGS))[: len(scores)]
        confounds = np.column_stack([confounds, np.arange(len(scores)), previous, recent])
    confounds = confounds - confounds.mean(axis=0)
    return [
        replace(bet, stakes=stakes[[row]], scores=scores[[row]], confounds=confounds[[row]])
        for row, bet in enumerate(bets)
    ]


def _standardised(values: Array) -> Array:
    """So that the few validation ratings, which lie far apart, do not drown the rest."""
    return np.asarray((values - values.mean()) / max(values.std(), _NOTHING))


def _winnings_of_choices(bets: list[Bet], *, fair: bool) -> _Winnings:
    if not bets:
        return _Winnings()
    stakes = np.concatenate([bet.stakes for bet in bets])
    if fair:
        stakes = _unexplained(stakes, np.vstack([bet.confounds for bet in bets]))
    ends = np.cumsum([len(bet.stakes) for bet in bets])[:-1]
    each = np.array([part @ bet.scores for part, bet in zip(np.split(stakes, ends), bets, strict=True)])
    return _Winnings(total=float(each.sum()), variance=float(each @ each))


def _winnings_of_ratings(bets: list[Bet]) -> _Winnings:
    """The score test of a regression of the ratings on the stakes, beside the confounds."""
    if not bets:
        return _Winnings()
    confounds = np.vstack([bet.confounds for bet in bets])
    freedom = len(bets) - 1 - int(np.linalg.matrix_rank(confounds))
    if freedom < 2:
        return _Winnings()
    stakes = _unexplained(np.concatenate([bet.stakes for bet in bets]), confounds)
    scores = _unexplained(np.concatenate([bet.scores for bet in bets]), confounds)
    return _Winnings(total=float(stakes @ scores), variance=float((stakes @ stakes) * (scores @ scores)) / freedom)


def _unexplained(values: Array, confounds: Array) -> Array:
    return np.asarray(values - confounds @ np.linalg.lstsq(confounds, values, rcond=None)[0])
