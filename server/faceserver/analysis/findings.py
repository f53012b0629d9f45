"""Fits everyone in a dataset, and settles who counts where."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from facecommon.errors import FacelabError
from faceserver.analysis.dataset import Box, Dataset, Run
from faceserver.analysis.individual import Measures, Result, measure, result_of
from faceserver.analysis.saved import fingerprint
from faceserver.parallel import started


@dataclass(frozen=True, kw_only=True)
class Findings:
    box: Box
    results: dict[str, list[Result]]  # by task; one for each run that has answers
    numbers: dict[str, int]  # each analysed person's, in all tasks
    dropped: Sequence[str] = ()  # for being flagged

    @cached_property
    def counted(self) -> dict[str, list[Result]]:
        """By task, the results that stand for people in statistics."""
        counted = {}
        for task, results in self.results.items():
            places = first_finished([result.run for result in results])
            counted[task] = [results[place] for place in places]
        return counted

    @cached_property
    def runs(self) -> list[Run]:
        return [result.run for results in self.results.values() for result in results]

    @cached_property
    def first_results(self) -> dict[str, Result]:
        """Each person's, in the order of tasks and visits."""
        first: dict[str, Result] = {}
        for results in self.results.values():
            for result in results:
                first.setdefault(result.run.participant, result)
        return first

    @cached_property
    def has_visits(self) -> bool:
        return any(run.visit > 1 for run in self.runs)


def first_finished(runs: Sequence[Run]) -> list[int]:
    """Among one task's runs, the place of each person's first finished visit: a person counts once."""
    first: dict[str, int] = {}
    for place in sorted(range(len(runs)), key=lambda place: runs[place].visit):
        if runs[place].finished and runs[place].has_answers:
            first.setdefault(runs[place].participant, place)
    return sorted(first.values())


def number_people(dataset: Dataset) -> dict[str, int]:
    """Before anyone is excluded, so that a person has one number in every analysis of the same data."""
    answered = {run.participant for run in dataset.runs if run.has_answers}
    people = [name for name in dict.fromkeys(run.participant for run in dataset.runs) if name in answered]
    return {name: number for number, name in enumerate(people, 1)}


@contextmanager
def started_fits(
    dataset: Dataset, numbers: Mapping[str, int], *, known: Mapping[str, Measures], grids: Path | None = None
) -> Iterator[Callable[[], Findings]]:
    """Each visit is fitted afresh. `known` is by fingerprint. With a folder, each whole grid is saved there."""
    runs = [run for run in dataset.runs if run.has_answers]
    tasks = list(dict.fromkeys(run.task for run in runs))
    saved = [known.get(fingerprint(dataset.box, run)) for run in runs]
    jobs = []
    for run, measures in zip(runs, saved, strict=True):
        if measures is None:
            name = f"task{tasks.index(run.task) + 1}-{file_label(numbers[run.participant], run.visit)}.npz"
            jobs.append((run, grids / name if grids else None))
    if grids:
        grids.mkdir()

    def findings(new: Iterator[Measures]) -> Findings:
        results: dict[str, list[Result]] = {task: [] for task in tasks}
        for run, measures in zip(runs, saved, strict=True):
            results[run.task].append(result_of(dataset.box, run, measures or next(new)))
        analysed = {run.participant for run in runs}
        return Findings(
            box=dataset.box, results=results, numbers={name: numbers[name] for name in numbers if name in analysed}
        )

    with started(partial(_measure, dataset.box), jobs, "Fitting participants") as measured:
        yield lambda: findings(iter(measured()))


def without_doubtful(findings: Findings) -> Findings:
    """Whoever is doubtful in one task or visit leaves them all, so that every table has the same people."""
    everyone = [result for results in findings.results.values() for result in results]
    doubtful = {result.run.participant for result in everyone if result.quality.is_doubtful}
    results: dict[str, list[Result]] = {}
    for result in everyone:
        if result.run.participant not in doubtful:
            results.setdefault(result.run.task, []).append(result)
    if not results:
        raise FacelabError("Every participant is flagged, so --exclude-flagged leaves nobody to report on.")
    return Findings(
        box=findings.box,
        results=results,
        numbers={name: number for name, number in findings.numbers.items() if name not in doubtful},
        dropped=[name for name in findings.numbers if name in doubtful],
    )


def file_label(number: int, visit: int) -> str:
    return f"no{number}" if visit == 1 else f"no{number}-visit{visit}"


def _measure(box: Box, job: tuple[Run, Path | None]) -> Measures:
    return measure(box, *job)
