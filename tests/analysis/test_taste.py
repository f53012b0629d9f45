import numpy as np
import pytest

from crowds import answering, ideals_around, true_agreement
from faceserver.analysis.groups import Member
from faceserver.analysis.population import profiled
from faceserver.analysis.retest import intraclass_correlation, reliability
from faceserver.analysis.taste import taste
from faceserver.preference import Learner


def taste_of(learners, groups=None):
    groups = groups or [""] * len(learners)
    return taste(profiled([Member(key, learner, groups[key]) for key, learner in enumerate(learners)]))


@pytest.mark.parametrize(
    ("response", "spread", "noise"),
    [
        ("pair", 0.5, 0.5),
        ("pair", 0.2, 1.5),
        ("pair", 1.2, 0.5),
        ("best", 0.5, 0.5),
        ("best-worst", 0.5, 1),
        ("rating", 0.5, 0.5),
    ],
)
def test_shared_taste_is_recovered_from_any_kind_of_answer(response, spread, noise):
    rng = np.random.default_rng(0)
    ideals = ideals_around([0.5, 0, -0.3], spread, 20, rng)
    result = taste_of([answering(ideal, rng, noise=noise, response=response) for ideal in ideals])
    truth = true_agreement(ideals)
    assert result.shared.estimate == pytest.approx(truth, abs=0.12)
    assert result.shared.low < truth < result.shared.high < result.shared.low + 0.45
    assert result.group is None and result.person == result.beholder
    assert result.beholder.estimate == pytest.approx(1 - result.shared.estimate)


def test_a_common_taste_that_mixes_components_is_not_taken_for_individual_taste():
    rng, learners = np.random.default_rng(0), []
    for centre in rng.choice([-0.9, 0.9], (20, 3)):  # each sees one corner of the box, as in adaptive trials
        learners.append(Learner(dims=3))
        for pair in centre + rng.uniform(-1.1, 1.1, (60, 2, 3)):
            looks = 0.6 * pair[:, 0] + 0.5 * pair.prod(1) + rng.normal(0, 0.5, 2)
            learners[-1].tell(*pair[np.argsort(-looks)])
    assert taste_of(learners).shared.estimate > 0.9


def test_true_scatter_is_estimated_for_each_component():
    rng = np.random.default_rng(0)
    ideals = ideals_around([0, 1, 0], np.array([0.8, 0.1, 0.4]), 30, rng)
    (everyone,) = taste_of([answering(ideal, rng, trials=60) for ideal in ideals]).groups
    assert everyone.scatter.estimate == pytest.approx(ideals.std(0, ddof=1), abs=0.25)
    assert everyone.scatter.low[0] > everyone.scatter.high[1]
    assert everyone.mean_ideal.estimate == pytest.approx(ideals.mean(0), abs=0.2)


@pytest.mark.parametrize("gap", [0, 2])
def test_the_groups_share_is_what_their_members_have_in_common_beyond_everyone(gap):
    rng = np.random.default_rng(0)
    first, second = (ideals_around([side * gap / 2, 0, 0], 0.3, 10, rng) for side in (-1, 1))
    result = taste_of([answering(ideal, rng) for ideal in [*first, *second]], ["a"] * 10 + ["b"] * 10)
    added = (true_agreement(first) + true_agreement(second)) / 2 - true_agreement([*first, *second])
    assert result.group.estimate == pytest.approx(added, abs=0.07)
    assert result.shared.estimate + result.group.estimate + result.person.estimate == pytest.approx(1)
    assert [group.name for group in result.groups] == ["Everyone", "a", "b"]


def test_two_people_get_faces_but_no_shares():
    rng = np.random.default_rng(0)
    result = taste_of([answering([1, 0, 0], rng) for _ in range(2)], ["a", "b"])
    assert np.isnan([result.shared.estimate, result.group.low, *result.groups[0].scatter.high]).all()
    assert result.groups[0].best[0] > 0.5 and result.groups[0].worst[0] == -2


def test_ideals_are_in_the_units_of_the_box():
    rng = np.random.default_rng(0)
    learners = [Learner(dims=1, bounds=(100, 200)) for _ in range(10)]
    ideals = np.linspace(145, 175, 10)
    for learner, ideal in zip(learners, ideals, strict=True):
        for pair in rng.uniform(100, 200, (50, 2, 1)):
            learner.tell(*pair[np.argsort(np.abs(pair[:, 0] - ideal) + rng.normal(0, 5, 2))])
    (everyone,) = taste_of(learners).groups
    assert everyone.mean_ideal.estimate == pytest.approx([160], abs=5)
    assert everyone.scatter.estimate == pytest.approx([10], abs=4)


@pytest.mark.parametrize("stable", [True, False])
def test_reliability_tells_a_lasting_taste_from_a_fresh_one(stable):
    rng = np.random.default_rng(0)
    first = ideals_around(0, 0.9, 14, rng)
    second = first if stable else ideals_around(0, 0.9, 14, rng)
    result = reliability([(answering(a, rng), answering(b, rng)) for a, b in zip(first, second, strict=True)])
    if stable:
        assert result.same_person.low > max(result.other_people.high, 0.75)
        assert result.components.estimate.min() > 0.6
    else:
        assert result.same_person.low < result.other_people.estimate < result.same_person.high
        assert result.components.low.mean() < 0 < result.components.high.mean()


def test_intraclass_correlation_counts_a_shift_between_visits_against_agreement():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(1, 20_000, 2)) + rng.normal(size=(2, 20_000, 2))
    values[1, :, 1] += 2  # adds a variance of 2 between visits
    assert intraclass_correlation(values) == pytest.approx([1 / 2, 1 / 4], abs=0.02)


def test_one_returning_person_has_a_correlation_and_nothing_else():
    rng = np.random.default_rng(0)
    result = reliability([(answering([1, 0, 0], rng), answering([1, 0, 0], rng))])
    assert result.same_person.estimate > 0.7
    assert np.isnan([result.same_person.low, result.other_people.estimate, *result.components.estimate]).all()
