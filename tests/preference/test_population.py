import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr

from crowds import DIMS, POINTS, answering, ideals_around, utility_of
from faceserver.preference import Learner, Population
from faceserver.preference.kernel import features
from faceserver.preference.population.basis import Basis
from faceserver.preference.population.draws import from_grid, gaussian, wishart
from faceserver.preference.population.looks import Answers, Looks, basis_for

CENTRE = np.array([1.0, -0.8, 0.0])


@pytest.fixture(scope="module")
def population():
    rng = np.random.default_rng(0)
    responses = ["pair", "best", "best-worst", "rating"] * 4
    ideals = ideals_around(CENTRE, np.array([0.1, 0.1, 0.8]), len(responses), rng)
    learners = [answering(ideal, rng, trials=40, response=kind) for ideal, kind in zip(ideals, responses, strict=True)]
    return Population.fit([*learners, Learner(dims=DIMS)], space_sha256="abc", task="kind")


def test_a_mix_of_answers_gives_the_common_taste_and_where_people_differ(population):
    assert population.people == 16
    assert np.corrcoef(features(POINTS) @ population.trend_mean, utility_of(CENTRE)(POINTS))[0, 1] > 0.95
    first, second, third = population.trend_covariance.diagonal()[:DIMS]
    assert third > max(first, second)


def test_a_newcomer_starts_at_the_populations_ideal(population):
    assert Learner(dims=DIMS, prior=population).best() == pytest.approx(CENTRE, abs=0.5)


def test_a_saved_population_is_plain_data_and_comes_back_the_same(population, tmp_path):
    population.save(tmp_path / "file")
    assert Population.load(tmp_path / "file").to_dict() == json.loads((tmp_path / "file").read_text())
    assert Population.load(tmp_path / "file").to_dict() == population.to_dict()


@pytest.mark.parametrize("content", [b"", b"[]", b'{"format": "facelab population 1"', b"\x80\x04K\x01.", b"[" * 10**5])
def test_other_files_are_refused(content, tmp_path):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(ValueError, match="not a population"):
        Population.load(tmp_path / "file")


JUNK = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    name=st.sampled_from(["format", "people", "lows", "trend_mean", "trend_covariance", "consistency_sd"]), junk=JUNK
)
def test_a_changed_field_gives_a_usable_population_or_a_reason(population, name, junk):
    try:
        changed = Population.from_dict(population.to_dict() | {name: junk})
    except ValueError as error:
        assert str(error).startswith("it ")
    else:
        assert np.isfinite([*changed.trend_mean, changed.consistency_sd]).all() and changed.dims == DIMS


def test_too_few_people_and_different_boxes_are_refused():
    learners = [Learner(dims=1), Learner(dims=1), Learner(dims=1, bounds=(-3, 3))]
    for learner in learners:
        learner.tell([1], [0])
    with pytest.raises(ValueError, match="at least 3"):
        Population.fit(learners[:2])
    with pytest.raises(ValueError, match="same dimensions and bounds"):
        Population.fit(learners)


@pytest.mark.parametrize("case", ["one answer", "one level", "the same point twice", "yes-or-no features"])
def test_answers_that_say_little_give_a_finite_prior(case):
    rng = np.random.default_rng(0)
    learners = [Learner(dims=2, levels=5) for _ in range(4)]
    for learner in learners:
        for first, second in rng.uniform(-2, 2, (1 if case == "one answer" else 15, 2, 2)):
            if case == "one level":
                learner.tell_rating(first, 5)
            elif case == "the same point twice":
                learner.tell(first, first)
            else:
                learner.tell(2 * np.sign(first), 2 * np.sign(second))
    assert Population.from_dict(Population.fit(learners).to_dict()).people == 4


def test_the_charm_of_single_stimuli_is_not_taken_for_a_smooth_taste():
    rng = np.random.default_rng(0)
    stimuli, charms = rng.uniform(-2, 2, (24, DIMS)), rng.normal(0, 1, 24)
    learners = [Learner(dims=DIMS, levels=9) for _ in range(10)]
    for learner in learners:
        for row in rng.permutation(24):
            learner.tell_rating(stimuli[row], int(np.clip(round(5 + charms[row] + rng.normal(0, 0.7)), 1, 9)))
    assert len(basis_for([Answers.of(learner) for learner in learners]).stimuli) == 24
    population = Population.fit(learners)
    assert (features(POINTS) @ population.trend_mean).std() < 0.4  # the charms' SD is 1
    assert 0.4 < population.charm_variance < 2


def test_among_common_stimuli_a_utility_is_as_large_as_it_is_at_them():
    rng = np.random.default_rng(0)
    stimuli = rng.uniform(-2, 2, (12, DIMS))
    basis = Basis(DIMS, common_stimuli=stimuli)
    terms = basis.terms(stimuli)
    weights = rng.standard_normal((3, len(basis.kinds)))
    cancelling = weights - weights @ np.linalg.pinv(terms) @ terms
    np.testing.assert_allclose(basis.spreads(weights).ravel(), (terms @ weights.T).std(0), rtol=1e-4)
    assert np.linalg.norm(cancelling, axis=1).min() > 1 and basis.spreads(cancelling).max() < 0.01


def test_the_basis_is_orthonormal_and_finds_its_own_maxima():
    basis, rng = Basis(3), np.random.default_rng(0)
    terms = basis.terms(rng.uniform(-2, 2, (100_000, 3)))
    assert terms.T @ terms / len(terms) == pytest.approx(np.eye(12), abs=0.02)
    offsets = POINTS - [0.5, -1, 1.2]
    utility = -np.square(offsets).sum(1) + 0.5 * offsets[:, 0] * offsets[:, 1]
    weights = np.linalg.lstsq(np.c_[basis.terms(POINTS), np.ones(len(POINTS))], utility)[0][:-1]
    assert basis.ideals(weights[None])[0] == pytest.approx([0.5, -1, 1.2], abs=0.05)


def test_looks_at_a_pair_follow_the_probit_with_lapses():
    learner, basis, rng = Learner(dims=1), Basis(1), np.random.default_rng(0)
    learner.tell_many(np.ones((3000, 1)), -np.ones((3000, 1)))
    looks, weights = Looks([Answers.of(learner)], basis), np.array([[-0.5, 0, 0]])
    for _ in range(40):
        shifts = looks.draw_shifts(weights, rng)
    step = np.sqrt(3)  # of the linear term, from −1 to 1
    mean = -0.5 * step
    expected = mean + 0.98 * np.exp(-(mean**2) / 2) / np.sqrt(2 * np.pi) / (0.01 + 0.98 * ndtr(mean))
    assert shifts[0, 0] / step / 3000 == pytest.approx(expected, abs=0.04)


def test_draws_have_the_right_moments():
    rng, precision = np.random.default_rng(0), np.array([[2.0, 1.0], [1.0, 3.0]])
    covariance = np.linalg.inv(precision)
    normal = np.array([gaussian(precision.copy(), np.ones(2), noise) for noise in rng.standard_normal((4000, 2))])
    assert normal.mean(0) == pytest.approx(covariance.sum(1), abs=0.04)
    assert np.cov(normal.T) == pytest.approx(covariance, abs=0.04)
    assert np.mean([wishart(precision, 5, rng) for _ in range(2000)], axis=0) == pytest.approx(5 * covariance, abs=0.15)
    grid = np.linspace(-4, 6, 101)
    values = from_grid(grid, np.tile(-0.5 * (grid - 1) ** 2, (4000, 1)), rng)
    assert (values.mean(), values.std()) == pytest.approx((1, 1), abs=0.05)
