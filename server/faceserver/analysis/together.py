"""From each person's results to the statistics over people, in which everyone counts once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from faceserver.analysis.columns import is_numeric
from faceserver.analysis.contrasts import MAX_GROUP_BY_TASK
from faceserver.analysis.dataset import Box
from faceserver.analysis.findings import Findings
from faceserver.analysis.groups import MAX_GROUPS
from faceserver.analysis.individual import Result, fit
from faceserver.analysis.population import Member, Statistics, started_statistics
from faceserver.analysis.retest import Reliability, reliability
from faceserver.files.cells import parse_number


@dataclass(frozen=True, kw_only=True)
class Retest:
    task: str
    visits: tuple[int, int]
    reliability: Reliability


@dataclass(frozen=True, kw_only=True)
class Together:
    statistics: Statistics
    retests: list[Retest]
    notes: list[str]  # on what could not be compared


@contextmanager
def started_together(findings: Findings, covariates: Sequence[str]) -> Iterator[Callable[[], Together]]:
    abouts = {result.run.participant: result.run.about for results in findings.counted.values() for result in results}
    values = {column: [about.get(column, "") for about in abouts.values()] for column in ["group", *covariates]}
    numeric = [column for column in covariates if is_numeric(values[column])]
    labelled = [column for column in covariates if column not in numeric]

    notes = []
    for column in ["group", *labelled]:
        count = len(set(values[column]) - {""})
        if count > MAX_GROUPS:
            notes.append(f"“{column}” has {count} values, and only up to {MAX_GROUPS} groups are compared.")
    for column in numeric:
        unread = sum(parse_number(value) is None for value in values[column] if value)
        if unread:
            notes.append(f"“{column}” is no number for {unread} of the participants, who are left out of its test.")

    members = {
        task: [_member(findings.box, result, numeric, labelled) for result in results]
        for task, results in findings.counted.items()
        if results
    }
    with started_statistics(members) as statistics:
        yield lambda: _together(findings, statistics(), notes)


def _together(findings: Findings, found: Statistics, notes: list[str]) -> Together:
    retests = [retest for task, results in findings.results.items() for retest in _retests(task, results)]
    contrasts = [comparison.contrast for comparison in found.comparisons]
    kinds = {contrast.kind for contrast in contrasts if contrast.column in ("group", "")}
    if {"groups", "tasks"} <= kinds and "group by task" not in kinds:
        notes.append(f"Group by task was not tested, since that would take over {MAX_GROUP_BY_TASK} tests.")
    return Together(statistics=found, retests=retests, notes=notes)


def _member(box: Box, result: Result, numeric: Sequence[str], labelled: Sequence[str]) -> Member:
    run = result.run
    numbers = {column: parse_number(run.about.get(column, "")) for column in numeric}
    # Repeats and validation tell noise from taste. A learner takes them only if they pass for main trials.
    checks = [replace(trial, kind="main") for trial in run.trials if trial.kind in ("repeat", "validation")]
    return Member(
        key=run.participant,
        learner=result.learner,
        group=run.about.get("group", ""),
        numbers={column: number for column, number in numbers.items() if number is not None},
        labels={column: run.about[column] for column in labelled if run.about.get(column)},
        extra=fit(box, replace(run, trials=checks), informed=False).answers,
        profile=result.measures.profile,
    )


def _retests(task: str, results: Sequence[Result]) -> list[Retest]:
    """Each later visit against the first, among those who finished both."""
    finished = {(result.run.participant, result.run.visit): result.learner for result in results if result.run.finished}
    retests = []
    for later in sorted({visit for _, visit in finished if visit > 1}):
        people = [person for person, visit in finished if visit == later and (person, 1) in finished]
        if people:
            pairs = [(finished[person, 1], finished[person, later]) for person in people]
            retests.append(Retest(task=task, visits=(1, later), reliability=reliability(pairs)))
    return retests
