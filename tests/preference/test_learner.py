import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from faceserver.preference import PROTOCOLS, Learner, hyperparameters
from faceserver.simulation.observers import observer

each_protocol = pytest.mark.parametrize("protocol", PROTOCOLS)


def trained(person, trials, **options):
    learner, pairs = Learner(**options), []
    for _ in range(trials):
        a, b = learner.ask()
        pairs.append((a, b) if person.prefers_first(a, b) else (b, a))
        learner.tell(*pairs[-1])
    return learner, np.array(pairs)


def test_adaptive_finds_in_half_the_trials_more_than_the_papers_protocol():
    def regret(protocol, trials):
        people = [observer("ideal", seed) for seed in range(200, 206)]
        return np.mean(
            [p.regret(trained(p, trials, protocol=protocol, seed=i)[0].best()) for i, p in enumerate(people)]
        )

    assert regret("adaptive", 50) < regret("paper", 100) < 0.4


def test_someone_who_likes_extremes_is_not_pulled_to_the_average():
    person = observer("extremes", 200)
    assert np.abs(trained(person, 100)[0].best()).mean() > 1.7


def test_intervals_cover_the_truth_and_shrink():
    people = [observer("ideal", seed) for seed in range(200, 204)]
    intervals = np.array([trained(person, 100)[0].best_interval() for person in people])
    truth = np.array([person.best for person in people])
    assert ((intervals[:, 0] <= truth + 1e-6) & (truth <= intervals[:, 1] + 1e-6)).mean() >= 0.8
    assert np.diff(intervals, axis=1).mean() < 0.6 * np.diff(Learner().best_interval(), axis=0).mean()


@pytest.mark.parametrize(("protocol", "random"), [("paper", 95), ("paper-80", 80)])
def test_the_papers_protocols_turn_to_the_best_face_after_their_random_trials(protocol, random):
    learner, pairs = trained(observer("ideal", 0), random - 1, protocol=protocol)
    contrary = Learner(protocol=protocol)
    contrary.tell_many(pairs[:, 1], pairs[:, 0])
    assert np.array_equal(learner.ask(), contrary.ask())
    learner.tell(*learner.ask())
    assert any(np.array_equal(point, learner.best()) for point in learner.ask())
    assert not np.allclose(*learner.ask())


def test_the_next_pair_depends_on_the_answers_alone():
    learner, pairs = trained(observer("bump", 0), 23, seed=5)
    hyperparameters._refit.cache_clear()
    fresh = Learner(seed=5)
    fresh.tell_many(pairs[:, 0], pairs[:, 1])
    assert np.array_equal(fresh.ask(), learner.ask())
    fresh.skip()
    assert not np.array_equal(fresh.ask(), learner.ask())


@each_protocol
@pytest.mark.parametrize("habit", ["one point", "itself", "contradictory", "always left"])
def test_awkward_answers_fit(protocol, habit):
    learner, rng = Learner(protocol=protocol, trials=20), np.random.default_rng(0)
    a, b = rng.uniform(-2, 2, (2, 8))
    for trial in range(40):
        pairs = {"one point": (a, rng.uniform(-2, 2, 8)), "itself": (a, a), "contradictory": (a, b)[:: (-1) ** trial]}
        learner.tell(*pairs.get(habit) or learner.ask())
    mean, variance = learner.predict([a, b, learner.best(), *learner.ask()])
    assert np.isfinite(mean).all() and (variance > 0).all()
    if habit == "contradictory":
        assert learner.probability(a, b) == pytest.approx(0.5, abs=0.06)


@settings(max_examples=25)
@given(st.sampled_from(list(PROTOCOLS)), st.integers(1, 4), st.lists(st.tuples(*[st.integers(0, 3)] * 2), max_size=45))
def test_any_answers_among_a_few_corners_give_a_pair_inside_the_bounds(protocol, dims, answers):
    learner, corners = Learner(dims, (1, 9), protocol, trials=1), np.random.default_rng(0).choice([1, 9], (4, dims))
    for winner, loser in answers:
        learner.tell(corners[winner], corners[loser])
    a, b = learner.ask()
    assert ((np.array([a, b]) >= 1) & (np.array([a, b]) <= 9)).all()
    assert learner.probability(a, b) + learner.probability(b, a) == pytest.approx(1)


def test_a_kernel_that_cannot_be_computed_does_not_end_the_search(monkeypatch):
    real, calls = hyperparameters.marginal_likelihood, itertools.count()

    def brittle(*arguments):
        return np.linalg.cholesky([[-1]]) if next(calls) == 1 else real(*arguments)

    monkeypatch.setattr(hyperparameters, "marginal_likelihood", brittle)
    assert np.isfinite(trained(observer("gp", 300), 11)[0].best()).all() and next(calls) > 2


def test_bounds_only_change_the_units():
    unit, pairs = trained(observer("ideal", 0, dims=2), 15, dims=2)
    lows, spans = np.array([0.001, 100]), np.array([0.002, 400])
    scaled = Learner(2, (lows, lows + spans), model=unit.model)
    scaled.tell_many(*(lows + (pairs.transpose(1, 0, 2) + 2) / 4 * spans))
    np.testing.assert_allclose((scaled.best() - lows) / spans * 4 - 2, unit.best(), atol=1e-3)


@pytest.mark.parametrize("protocol", ["adaptive", "paper"])
@pytest.mark.parametrize(("dims", "per_axis", "trials"), [(1, 50, 12), (2, 9, 0), (3, 9, 40), (5, 4, 30), (8, 3, 30)])
def test_the_grid_agrees_with_predict(protocol, dims, per_axis, trials):
    learner, _ = trained(observer("two", 1, dims), trials, dims=dims, protocol=protocol)
    nodes = np.linspace(-2, 2, per_axis)[np.indices((per_axis,) * dims).reshape(dims, -1).T]
    for whole, single in zip(learner.grid(per_axis), learner.predict(nodes), strict=True):
        np.testing.assert_allclose(whole, single.reshape((per_axis,) * dims), atol=1e-6)
    assert learner.mean(learner.best())[0] >= learner.mean(nodes).max() - 1e-6


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: Learner(2, (1, 1)), "empty"),
        (lambda: Learner(2, ([0, 0, 0], [1, 1, 1])), "2 numbers"),
        (lambda: Learner(2, (0, np.nan)), "not finite"),
        (lambda: Learner(0), "dims"),
        (lambda: Learner(protocol="best"), "unknown protocol"),
        (lambda: Learner(2).tell([0, 0, 0], [0, 0]), "shape"),
        (lambda: Learner(2).tell([[0, 0], [1, 1]], [0, 0]), "one point"),
        (lambda: Learner(2).tell([0, np.nan], [0, 0]), "NaN"),
        (lambda: Learner(2).predict([[500, 0]]), "far outside"),
        (lambda: Learner(2).probability(np.zeros((2, 2)), np.zeros((3, 2))), "has 2 points"),
        (lambda: Learner(16).grid(), "too large"),
    ],
)
def test_mistakes_are_named(mistake, cause):
    with pytest.raises(ValueError, match=cause):
        mistake()


def test_only_the_box_of_faces_leans_towards_its_middle():
    assert Learner(3).probability([0, 0, 0], [2, 2, 2]) > 0.6
    assert Learner(3, (0, 4)).probability([2, 2, 2], [4, 4, 4]) == pytest.approx(0.5)


@each_protocol
def test_a_recalled_mean_is_the_fitted_one_until_the_next_answer(protocol, monkeypatch):
    fitted, pairs = trained(observer("ideal", 0), 12, protocol=protocol)
    weights, best, points = fitted.mean_weights(), fitted.best(), pairs[:, 0]
    recalling = Learner(protocol=protocol)
    recalling.tell_many(pairs[:, 0], pairs[:, 1])
    with monkeypatch.context() as patch:
        patch.setattr("faceserver.preference.learner.Fit", None)
        recalling.recall(weights)
        assert np.array_equal(recalling.mean(points), fitted.mean(points)) and np.array_equal(recalling.best(), best)
    for learner in (fitted, recalling):
        learner.tell(*pairs[0, ::-1])
    assert np.array_equal(recalling.mean(points), fitted.mean(points))
