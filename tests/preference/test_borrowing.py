"""A population as a learner's prior."""

from dataclasses import replace

import numpy as np
import pytest

from faceserver.preference import Learner, Population
from faceserver.preference.kernel import features
from faceserver.simulation.observers import member

CENTRE = np.array([1.0, -1.0, 1.0, 0.5])


@pytest.fixture(scope="module")
def population():
    """From its members' true utilities, in units of their noise."""
    x = np.random.default_rng(0).uniform(-2, 2, (200, 4))
    utilities = np.array([member(seed, CENTRE, spread=0.3).utility(x) for seed in range(100, 130)]) * np.sqrt(2)
    weights = np.linalg.lstsq(np.column_stack([features(x), np.ones(200)]), utilities.T)[0][:-1]
    return Population(
        people=30,
        lows=(-2,) * 4,
        highs=(2,) * 4,
        trend_mean=weights.mean(1),
        trend_covariance=np.cov(weights),
        consistency_sd=0.2,
    )


def taught(person, trials, *priors):
    learners = [Learner(4, prior=prior) for prior in priors]
    for pair in np.random.default_rng(0).uniform(-2, 2, (trials, 2, 4)):
        ordered = pair if person.prefers_first(*pair) else pair[::-1]
        for learner in learners:
            learner.tell(*ordered)
    return learners


def test_a_member_is_known_after_few_answers(population):
    people = [member(seed, CENTRE, spread=0.3) for seed in range(5)]
    regrets = [[one.regret(learner.best()) for learner in taught(one, 6, population, None)] for one in people]
    with_prior, alone = np.mean(regrets, 0)
    assert with_prior < 0.5 * alone


def test_the_prior_gives_way_for_someone_of_another_taste(population):
    stranger, _ = taught(member(0, -CENTRE), 25, population, None)
    with_prior, alone = taught(member(1, -CENTRE), 25, population, None)
    (like_the_rest,) = taught(member(1, CENTRE, spread=0.3), 25, population)
    assert stranger.membership < 0.05 and like_the_rest.membership > 0.9
    np.testing.assert_allclose(with_prior.best(), alone.best(), atol=0.1)


def test_the_charm_of_single_stimuli_does_not_make_a_member_a_stranger(population):
    weak = replace(population, trend_mean=population.trend_mean / 5, trend_covariance=population.trend_covariance / 25)
    learners = [Learner(4, levels=7, prior=prior) for prior in (weak, replace(weak, charm_variance=2.0))]
    person, rng = member(0, CENTRE, spread=0.3), np.random.default_rng(0)
    for point in rng.uniform(-2, 2, (40, 4)):
        level = int(np.clip(round(4 + 0.3 * person.utility(point) + rng.normal(0, 1.6)), 1, 7))
        for learner in learners:
            learner.tell_rating(point, level)
    assert learners[0].membership < 0.5 and learners[1].membership > 0.95


def test_a_member_with_strong_opinions_is_no_stranger(population):
    mild = replace(
        population,
        trend_mean=population.trend_mean / 2.5,
        trend_covariance=population.trend_covariance / 2.5**2,
        consistency_sd=0.5,
    )
    for seed in range(4):
        person, learner = member(seed, CENTRE, spread=0.3), Learner(4, levels=7, prior=mild)
        for point in np.random.default_rng(seed).uniform(-2, 2, (40, 4)):
            learner.tell_rating(point, person.rating(point))
        assert learner.membership > 0.9


def test_grid_and_draws_agree_with_predict_under_a_population(population):
    (learner,) = taught(member(0, CENTRE, spread=0.3), 4, population)
    nodes = np.linspace(-2, 2, 3)[np.indices((3,) * 4).reshape(4, -1).T]
    np.testing.assert_allclose(np.reshape(learner.grid(3), (2, -1)), learner.predict(nodes), atol=1e-6)
    drawn = learner.draws(nodes[[0, -1]], 640) @ [1, -1]
    mean, variance = learner.difference(nodes[0], nodes[-1])
    assert drawn.mean() == pytest.approx(mean[0], abs=0.3)
    assert 0.9 < drawn.std() / np.sqrt(variance[0]) < 1.6  # more, since the kernel's scales are drawn too


def test_a_population_of_another_box_or_under_the_papers_model_is_refused(population):
    with pytest.raises(ValueError, match="other dimensions or bounds"):
        Learner(4, (0, 1), prior=population)
    with pytest.raises(ValueError, match="other dimensions or bounds"):
        Learner(8, prior=population)
    with pytest.raises(ValueError, match="no prior from a population"):
        Learner(4, protocol="paper", prior=population)
