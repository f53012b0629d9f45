import numpy as np
import pytest

from faceserver.preference import Learner, ModelSpec
from faceserver.preference.intervals import share_to_hold, shortest
from faceserver.simulation.observers import observer


def test_peaks_that_pile_up_on_an_edge_give_an_interval_from_that_edge():
    peaks = np.concatenate([np.full(600, 2.0), np.full(35, -2.0), np.linspace(1, 2, 5)])[:, None]
    lows, highs = shortest(peaks, best=np.array([1.9]), share=0.8)
    assert (lows.item(), highs.item()) == (1.9, 2)


@pytest.mark.parametrize(
    ("family", "answers", "share"), [("ideal", 200, 0.92), ("saddle", 200, 0.98), ("ideal", 0, 0.98)]
)
def test_an_irregular_or_unknown_taste_gets_a_more_cautious_interval(family, answers, share):
    person, learner = observer(family, 200, dims=4), Learner(4, bounds=(-2.01, 2.01))
    for pair in np.random.default_rng(0).uniform(-2, 2, (answers, 2, 4)):
        learner.tell(*(pair if person.prefers_first(*pair) else pair[::-1]))
    assert share_to_hold(learner._posterior, level=0.9) == pytest.approx(share, abs=0.002)


@pytest.mark.parametrize("seed", range(4, 8))
def test_ratings_that_may_be_lapses_do_not_blow_up_the_drawn_utilities(seed):
    person, learner, rng = observer("linear", seed), Learner(levels=7), np.random.default_rng(seed)
    points = rng.uniform(-2, 2, (100, 8))
    for number, point in enumerate(points):
        level = person.rating(point)
        if number % 10 == 0:
            level = level + 3 if level < 5 else level - 3
        learner.tell_rating(point, level)
    assert learner.draws(points).std(axis=1).max() < 2 * learner.mean(points).std()


def test_stored_studies_keep_their_best_point_and_their_wider_intervals():
    person, rng = observer("ideal", 200), np.random.default_rng(0)
    new = Learner()
    stored = Learner(model=ModelSpec("rbf-trend", "probit-lapse", "expectation-propagation", "informative"))
    for pair in rng.uniform(-2, 2, (60, 2, 8)):
        ordered = pair if person.prefers_first(*pair) else pair[::-1]
        new.tell(*ordered)
        stored.tell(*ordered)
    assert np.array_equal(new.best(), stored.best())
    assert np.diff(new.best_interval(), axis=0).mean() < np.diff(stored.best_interval(), axis=0).mean()
