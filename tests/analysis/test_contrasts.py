from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from crowds import answering, ideals_around
from faceserver.analysis.groups import Member, Profiled
from faceserver.analysis.permutation import ProfileRows, effect_on_best, holm, permutation_test
from faceserver.analysis.population import comparisons, profiled, started_statistics


@pytest.fixture(scope="module")
def crowds():
    """People whose ideals lie near 0.7, 1.7 or −1 on the first component."""
    rng = np.random.default_rng(1)

    def crowd(first, count):
        ideals = ideals_around([first, 0, 0], 0.15, count, rng)
        return profiled([Member(key, answering(ideal, rng, trials=70)) for key, ideal in enumerate(ideals)])

    return {"near": crowd(0.7, 12), "far": crowd(1.7, 12), "opposite": crowd(-1, 12)}


def named(people, first_key=0, **facts):
    members = [replace(person.member, key=key, **facts) for key, person in enumerate(people, first_key)]
    return [Profiled(member, person.profile) for member, person in zip(members, people, strict=True)]


def two_groups(first, second):
    return named(first, group="a") + named(second, first_key=100, group="b")


def test_ideals_that_differ_only_in_how_far_out_they_lie_are_told_apart(crowds):
    (result,) = comparisons({"task": two_groups(crowds["near"], crowds["far"])}, {})
    assert result.p_holm < 0.02 and result.correlation < 0.97
    assert result.component_p[0] < 0.02 and result.component_p[1:].min() > 0.05
    assert 0.2 < result.differences.low[0] < 1 < result.differences.high[0]
    assert [label for label, _ in result.points] == ["a", "b"]
    assert [point[0] for _, point in result.points] == pytest.approx([0.7, 1.7], abs=0.35)


def test_groups_that_disagree_and_then_move_to_one_ideal_differ_by_task(crowds):
    before = two_groups(crowds["far"][:6], crowds["opposite"][:6])
    after = two_groups(crowds["near"][:6], crowds["near"][6:])
    turned = [replace(person.profile, best=np.roll(person.profile.best, 1, axis=1)) for person in after]
    after = [Profiled(person.member, profile) for person, profile in zip(after, turned, strict=True)]
    results = {
        (result.contrast.kind, result.contrast.scope): result
        for result in comparisons({"one": before, "two": after}, {})
    }
    assert results["tasks", "same participants"].p < 0.03
    assert results["groups", "one"].p < 0.01
    interaction = results["group by task", "one to two"]
    assert interaction.p < 0.01 and len(interaction.points) == 4
    assert interaction.differences.estimate[0] == pytest.approx(2.7, abs=0.5)


@pytest.mark.parametrize(("size", "p", "possible"), [(2, 2 / 6, False), (3, 2 / 20, False), (4, 2 / 70, True)])
def test_small_groups_are_exact_and_say_when_nothing_could_be_significant(crowds, size, p, possible):
    (result,) = comparisons({"task": two_groups(crowds["far"][:size], crowds["opposite"][:size])}, {})
    assert result.exact and result.can_be_significant == possible
    assert (result.p, result.smallest_p) == pytest.approx((p, p))


@pytest.mark.parametrize(("size", "possible"), [(5, False), (6, True)])
def test_few_people_in_two_tasks_are_exact(crowds, size, possible):
    (result,) = comparisons({"one": named(crowds["far"][:size]), "two": named(crowds["opposite"][:size])}, {})
    assert result.p == pytest.approx(2 / 2**size) and result.can_be_significant == possible


def test_a_group_of_one_and_tasks_without_common_people_are_not_tested(crowds):
    tasks = {"one": two_groups(crowds["far"][:1], crowds["near"][:3]), "two": named(crowds["far"][:3], first_key=500)}
    results = comparisons(tasks, {})
    assert [result.contrast.sizes for result in results] == [(1, 3), (0, 0)]
    assert all(np.isnan(result.p_holm) and not result.can_be_significant for result in results)


def test_a_slope_along_a_number_leaves_out_those_without_one_and_does_not_change_the_groups(crowds):
    people = named(crowds["opposite"][:4], numbers={"age": 20}, group="a")
    people += named(crowds["near"][:4], 10, numbers={"age": 37}, group="b")
    people += named(crowds["far"][:4], 20, numbers={"age": 47}, group="b") + named(crowds["far"][4:6], 30)
    groups, age = comparisons({"task": people}, {})
    assert groups.p_holm == groups.p
    assert age.contrast.sizes[0] == 12 and age.p < 0.005
    assert age.differences.estimate == pytest.approx([0.1, 0, 0], abs=0.025)
    assert [label for label, _ in age.points] == ["age up to 20", "age from 47"]


def test_other_labels_make_groups_too(crowds):
    people = named(crowds["near"][:5], labels={"site": "x"}) + named(crowds["far"][:5], 10, labels={"site": "y"})
    (result,) = comparisons({"task": people}, {})
    assert (result.contrast.column, result.contrast.first, result.contrast.second) == (
        "site",
        "x",
        "y",
    ) and result.p < 0.05


def statistics(tasks):
    with started_statistics(tasks) as found:
        return found()


def test_results_depend_on_neither_order_nor_keys(crowds):
    members = [person.member for person in two_groups(crowds["near"][:9], crowds["near"][9:] + crowds["far"][:4])]
    renamed = [replace(member, key=-member.key) for member in reversed(members)]
    first, second = statistics({"task": members}), statistics({"task": renamed})
    assert first.comparisons[0].p == second.comparisons[0].p and not first.comparisons[0].exact
    assert first.tastes["task"].shared == second.tastes["task"].shared


def test_someone_cannot_count_twice(crowds):
    with pytest.raises(ValueError, match="twice"):
        statistics({"task": [crowds["near"][0].member] * 2})


def plain(values, labels=None):
    return ProfileRows(bests=values[:, None, :4], shapes=values[:, None, 4:], labels=labels)


@pytest.mark.parametrize("design", ["small group noisy", "large group noisy", "number", "tasks"])
def test_false_alarms_stay_rare_with_threefold_noise(design):
    rng = np.random.default_rng(0)
    is_small = np.arange(30) < 8
    labels = {"number": np.linspace(0, 1, 30) ** 2, "tasks": None}.get(design, is_small.astype(float))
    sds = np.where(is_small == (design == "small group noisy"), 3, 1)[:, None]
    p_values = [permutation_test(plain(sds * rng.standard_t(8, (30, 14)), labels), 100).p for _ in range(400)]
    assert 0.015 < np.mean(np.array(p_values) <= 0.05) < 0.085


def test_intervals_are_students_and_nearly_welchs():
    values = np.random.default_rng(0).normal(size=(20, 6))
    mean = effect_on_best(plain(values))
    assert mean.low == pytest.approx(stats.ttest_1samp(values[:, :4], 0).confidence_interval(0.9).low)
    difference = effect_on_best(plain(values, np.repeat([0.0, 1.0], [8, 12])))
    welch = stats.ttest_ind(values[8:, :4], values[:8, :4], equal_var=False).confidence_interval(0.9)
    assert difference.high == pytest.approx(welch.high, abs=0.03)


def test_holm_steps_down_and_skips_tests_that_were_not_made():
    assert holm([0.04, np.nan, 0.01, 0.03]) == pytest.approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.integers(2, 5), st.integers(2, 5), st.booleans())
def test_an_exact_p_ignores_order_and_names_and_is_never_below_the_smallest(seed, first, second, on_boundary):
    rng = np.random.default_rng(seed)
    values, labels = rng.normal(size=(first + second, 8)), np.repeat([0.0, 1.0], [first, second])
    if on_boundary:
        values = 2 * np.sign(values)
    order = rng.permutation(len(labels))
    outcome = permutation_test(plain(values, labels))
    assert outcome.exact and outcome.smallest_p <= outcome.p <= 1
    assert permutation_test(plain(values[order], 1 - labels[order])).p == pytest.approx(outcome.p)
