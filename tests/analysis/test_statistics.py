"""One person's statistics against planted truths. Faces are random, so that every processor sees the same trials."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import binomtest

from faceserver.analysis import saved, surface
from faceserver.analysis.conduct import Conduct, PlaceUse
from faceserver.analysis.consistency import Consistency
from faceserver.analysis.dataset import Box, Fitting, Run
from faceserver.analysis.evidence import replay
from faceserver.analysis.individual import fit, measure, result_of
from faceserver.formats import Best, BestWorst, Pair, Rating
from faceserver.preference import Learner, Population, specification
from faceserver.simulation.observers import Observer, observer
from faceserver.simulation.sessions import respond
from faceserver.trials.trial import TrialRecord

FORMATS = [Pair(), Best(4), BestWorst(3), Rating(7)]
ADAPTIVE = Fitting(protocol="adaptive", spec=specification("adaptive"))


def trial(format, points, response, number=1, kind="main", **fields):
    where = {"position": number, "task": "t", "trial": number, "kind": kind}
    return TrialRecord(**where, format=format, points=np.asarray(points, float), response=response, **fields)


def run_of(person, count, format=FORMATS[0]):
    faces = np.random.default_rng(count).uniform(-2, 2, (count, format.faces, person.test_points.shape[1]))
    trials = [trial(format, points, respond(person, format, points)[0], n) for n, points in enumerate(faces, 1)]
    return Run(participant="P", task="t", trials=trials, fitting=ADAPTIVE)


def person_with(utility, dims=3):
    return Observer(utility, np.random.default_rng(0), np.zeros(dims), noise=0.3)


def evidence_of(trials):
    return replay(Learner(trials[0].points.shape[1], **trials[0].format.learner_options), trials)


@pytest.mark.parametrize("format", FORMATS, ids=str)
def test_random_answers_are_flagged_and_people_with_a_taste_are_not(format):
    def at_random(seed):
        rng, trials = np.random.default_rng(seed), run_of(observer("ideal", seed, 2), 15, format).trials
        return [replace(one, response=format.responses[rng.integers(len(format.responses))]) for one in trials]

    assert sum(evidence_of(at_random(seed)).found for seed in range(12)) <= 2
    assert evidence_of(run_of(observer("linear", 0, 2, noise=0.3), 40, format).trials).found


def test_ratings_that_only_drift_with_the_faces_are_no_taste():
    rng = np.random.default_rng(0)
    points = np.linspace(-1.5, 1.5, 40)[:, None, None] + rng.uniform(-0.4, 0.4, (40, 1, 2))
    levels = np.clip(np.linspace(1, 7, 40) + rng.normal(0, 0.5, 40), 1, 7).round().astype(int)
    evidence = evidence_of([trial(Rating(7), face, (level,)) for face, level in zip(points, levels, strict=True)])
    assert evidence.predicted.value > 0.6 and not evidence.found


def test_picking_a_face_that_validation_keeps_showing_is_no_evidence():
    flags = []
    for seed in range(10):
        run = run_of(observer("ideal", seed, 8, noise=1e9), 9)
        learner, rng = fit(Box.of_faces(8), run, informed=False), np.random.default_rng(seed)
        best, trials = learner.best(), list(run.trials)
        for rival in rng.uniform(-2, 2, (12, 8)):
            seen = np.vstack([earlier.points for earlier in trials])
            nearer = int(cdist([best, rival], seen).min(axis=1).argmin())
            trials.append(trial(Pair(), [best, rival], (nearer,), kind="validation"))
        flags += evidence_of(trials).flags
    assert len(flags) >= 9 and flags.count("preference not told apart from familiarity") >= 7


def analyse(box, run):
    return result_of(box, run, measure(box, run))


def test_what_matters_what_is_undetermined_and_what_lies_on_the_boundary():
    run = run_of(person_with(lambda x: -((x[..., 0] - 0.5) ** 2) + 2.5 * x[..., 1]), 120)
    result = analyse(Box.of_faces(3), run)
    assert result.interval[0][0] < 0.5 < result.interval[1][0]
    assert (result.on_boundary[:2], result.undetermined) == ([False, True], [False, False, True])
    variances = np.array([64 / 45 + 4 / 3, 2.5**2 * 4 / 3, 0])
    truth = variances / variances.sum()
    np.testing.assert_allclose(result.importance.shares, truth, atol=0.12)
    assert (result.importance.lows <= truth).all() and (truth <= result.importance.highs).all()
    np.testing.assert_allclose(result.learner.mean(result.grid.ladder)[1:4], result.grid.utilities[1:4], atol=0.03)
    assert not result.flags

    sparse = analyse(Box.of_faces(3), replace(run, trials=run.trials[:3], finished=False))
    assert sparse.flags == ["unfinished", "no evidence of preference"]
    assert (sparse.importance.highs - sparse.importance.lows).min() > 0.5


@pytest.mark.parametrize("format", [Pair(), Rating(7)], ids=str)
def test_someone_who_cares_about_one_component_has_no_best_on_the_others(format):
    result = analyse(Box.of_faces(8), run_of(person_with(lambda x: -((x[..., 0] - 0.8) ** 2), 8), 80, format))
    assert result.importance.shares[0] > 0.85 and result.importance.highs[0] == 1
    assert not result.undetermined[0] and sum(result.undetermined) >= 6


def test_a_sample_of_the_grid_gives_the_whole_grids_summary(tmp_path):
    learner = fit(Box.of_faces(6), run_of(observer("two", 0, 6), 40), informed=False)
    sampled, whole = surface.summarise_grid(learner), surface.summarise_grid(learner, tmp_path / "grid.npz")
    mean = np.load(tmp_path / "grid.npz")["mean"]
    assert sampled.sampled and not whole.sampled
    np.testing.assert_allclose(whole.utilities, np.quantile(mean, [0, 0.25, 0.5, 0.75, 1]), atol=1e-3)
    np.testing.assert_allclose(sampled.utilities, whole.utilities, atol=0.03 * mean.std())
    np.testing.assert_allclose(sampled.variances, whole.variances, rtol=0.02)


@pytest.mark.parametrize(
    ("format", "responses", "flag"),
    [
        (Pair(), [(0,)], "side bias (left)"),
        (Best(4), [(2,), (2,), (2,), (0,), (1,)], "place bias (c)"),
        (BestWorst(3), [(0, 2), (1, 2)], "place bias for the worst (c)"),
        (Rating(7), [(4,)], "one rating throughout"),
    ],
)
def test_careless_habits_are_flagged(format, responses, flag):
    def trials(cycle, rt_s):
        return [trial(format, np.zeros((format.faces, 2)), cycle[n % len(cycle)], rt_s=rt_s) for n in range(40)]

    assert Conduct.of(trials(responses, 0.15)).flags == [flag, "very fast answers"]
    assert Conduct.of(trials(format.responses, 1.0)).flags == []
    assert Conduct.of(trials([*format.responses, None, None], None)).flags == ["many timeouts"]
    if format.faces > 1:
        assert Conduct.of(trials(responses, 1.0), places_known=False).flags == []


def test_the_test_of_places_is_binomial():
    assert PlaceUse.of("lr", [0] * 14 + [1] * 26).p_value == pytest.approx(binomtest(14, 40).pvalue)
    tail = binomtest(18, 40, 0.25, alternative="greater").pvalue
    assert PlaceUse.of("abcd", [3] * 18 + [0, 1] * 11).p_value == pytest.approx(4 * tail)


def test_repeats_and_the_ideal_are_scored_by_face_and_not_by_place():
    faces, roles = np.eye(3), ("decoy", "ideal", "average")
    among = Consistency.of(
        [
            trial(Best(3), faces, (0,), 1),
            trial(Best(3), np.roll(faces, 1, axis=0), (1,), 2, "repeat", repeat_of=1),
            trial(Best(3), np.roll(faces, 1, axis=0), (0,), 3, "repeat", repeat_of=1),
            trial(Best(3), faces, (1,), 4, "validation", roles=roles),
            trial(Best(3), faces, (0,), 5, "validation", roles=roles),
        ]
    )
    shares = [among.repeats, among.ideal_over_average, among.ideal_over_decoy]
    assert [(share.count, share.of) for share in shares] == [(1, 2), (1, 1), (1, 2)]

    rated = zip(roles, (2, 5, 6), strict=True)
    alone = Consistency.of([trial(Rating(7), [[0]], (level,), roles=(role,)) for role, level in rated])
    assert (alone.ideal_over_average.value, alone.ideal_over_decoy.value) == (0, 1)


def test_a_saved_fit_gives_the_means_with_and_without_a_population_prior(tmp_path):
    box, path = Box.of_faces(3), tmp_path / "fits.json"
    run, *others = (run_of(observer("ideal", seed, 3), 12) for seed in range(4))
    prior = Population.fit([fit(box, other, informed=False) for other in others])
    run = replace(run, fitting=replace(run.fitting, prior=prior))
    path.write_bytes(saved.dumps({"key": measure(box, run)}))
    result, points = result_of(box, run, saved.read(path)["key"]), np.eye(3)
    assert np.array_equal(result.informed.mean(points), fit(box, run, informed=True).mean(points))
    assert np.array_equal(result.learner.mean(points), fit(box, run, informed=False).mean(points))
    assert not np.allclose(result.informed.mean(points), result.learner.mean(points))
