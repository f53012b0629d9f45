"""Commands that prepare the next study: a prior from this one, and the number of people that it needs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facecommon.errors import FacelabError
from faceserver.cli.common import HERE, Folder, Pilot, open_study, show, table
from faceserver.cli.results import Exclude

if TYPE_CHECKING:
    from faceserver.simulation.power import pilot as pilots
    from faceserver.simulation.power.writing import PowerAnalysis

MAX_GROUP_SIZE, MAX_TRIALS, MAX_TRIAL_COUNTS = 1000, 1000, 6
SPREAD, NOISE = 0.6, 0.5


def population(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")],
    folder: Folder = HERE,
    task: Annotated[str | None, typer.Option(metavar="NAME", help="Which task, if there are several.")] = None,
    exclude: Exclude = None,
    pilot: Pilot = False,
) -> None:
    """Save what this study learned, as a prior for the next."""
    from faceserver.analysis.earlier import write_population

    fitted = write_population(open_study(folder), out, task=task, exclude=exclude or [], pilot=pilot)
    print(f"Wrote {out}, from {fitted.people} people in the task “{fitted.task}”.")
    print(f'Copy it into a study with the same face space, and put prior = "{out.name}" in its study.toml.')


def power(
    groups: Annotated[str, typer.Option(metavar="N,N", help="The sizes of the two groups.")],
    folder: Folder = HERE,
    difference: Annotated[float, typer.Option(help="Between the groups' mean ideals, in SD.")] = 0.5,
    components: Annotated[int, typer.Option(min=1, help="On how many components they differ by that much.")] = 1,
    spread: Annotated[
        float | None, typer.Option(help="Of ideals within a group, in SD.", show_default=str(SPREAD))
    ] = None,
    noise: Annotated[
        float | None, typer.Option(help="In judging a face, in SD of its utility.", show_default=str(NOISE))
    ] = None,
    earlier: Annotated[
        Path | None, typer.Option("--from", metavar="DIR", help="Take spread, noise and pace from this study.")
    ] = None,
    pilot: Annotated[bool, typer.Option("--pilot", help="Take them from pilot sessions.")] = False,
    trials: Annotated[
        str | None, typer.Option(metavar="N,...", show_default="a quarter, half and all of the study's")
    ] = None,
    task: Annotated[str | None, typer.Option(metavar="NAME", show_default="the first")] = None,
    seconds: Annotated[float | None, typer.Option(help="Per answer.", show_default="by the kind of answer")] = None,
    alpha: Annotated[float, typer.Option(help="The level of significance.")] = 0.05,
    out: Annotated[Path | None, typer.Option(metavar="DIR", show_default="DIR/power")] = None,
) -> None:
    """The chance of finding a difference between two groups, over numbers of people and trials."""
    sizes = _whole_numbers(groups, "--groups", 2, MAX_GROUP_SIZE)
    if len(sizes) != 2:
        raise FacelabError(f"--groups takes the sizes of two groups, as in 60,60, not {groups!r}.")
    _check_range(difference, "--difference", 0, 3)
    _check_range(spread, "--spread", 0.05, 1.5)
    _check_range(noise, "--noise", 0.05, 10)
    _check_range(seconds, "--seconds", 0.1, 300)
    _check_range(alpha, "--alpha", 0.005, 0.2)
    study = open_study(folder)
    settings, dims = study.settings, study.space.dims
    _check_range(components, "--components", 1, dims)
    trial_counts = _trial_counts(trials, settings.trials)

    import numpy as np

    from faceserver.analysis.earlier import task_named
    from faceserver.files.outputs import Output
    from faceserver.simulation.observers import TABLE_1
    from faceserver.simulation.power.studies import PowerQuestion, chances
    from faceserver.simulation.power.writing import NAMES, PowerAnalysis
    from faceserver.trials.procedure import Procedure

    task = task_named(settings, task or settings.tasks[0].name)
    procedure = Procedure.for_new_study(settings, dims, task)
    out = out or study.folder / "power"
    with Output(folder=out, kind="power analysis", names=NAMES, personal=False).writing() as scratch:
        centre, pilot_people = np.resize(TABLE_1.mean(0), dims), None
        if earlier or pilot:
            learned = _learn_from(earlier or folder, task, dims, pilot=pilot)
            centre, pilot_people = learned.centre, learned.people
            spread, noise = spread or learned.spread, noise or learned.noise
            if learned.format == procedure.format:
                seconds = seconds or learned.seconds
        question = PowerQuestion(
            sizes=(sizes[0], sizes[1]),
            trial_counts=trial_counts,
            difference=difference,
            components=components,
            centre=centre,
            spread=spread or SPREAD,
            noise=noise or NOISE,
            alpha=alpha,
        )
        analysis = PowerAnalysis(
            settings=settings,
            task=task,
            question=question,
            chances=chances(procedure, question),
            seconds=seconds or procedure.format.typical_seconds,
            pilot_people=pilot_people,
        )
        analysis.write(scratch)
    _show(analysis)
    print(f"\nWrote {out / NAMES[0]}, {NAMES[1]} and {NAMES[2]}")


def _learn_from(folder: Path, task: str, dims: int, *, pilot: bool) -> pilots.Pilot:
    from faceserver.analysis.earlier import read_task
    from faceserver.simulation.power.pilot import learn_from
    from faceserver.trials.procedure import Procedure

    earlier = read_task(open_study(folder), task=task, pilot=pilot)
    if earlier.design.dims != dims:
        raise FacelabError(f"The face space of {folder} has {earlier.design.dims} components, and this one {dims}.")
    return learn_from(earlier.runs, Procedure.of(earlier.design, earlier.task))


def _show(analysis: PowerAnalysis) -> None:
    from faceserver.simulation.power.writing import percent

    counts = analysis.question.trial_counts
    powers = {(chance.sizes, chance.trials): chance.power for chance in analysis.chances}
    rows = [
        [f"{sizes[0]} + {sizes[1]}", *(percent(powers[sizes, count]) for count in counts)]
        for sizes in analysis.question.all_sizes
    ]
    rows.append(["Minutes per session", *(f"{analysis.minutes(count):.1f}" for count in counts)])
    show(table(["People", *(f"{count} trials" for count in counts)], rows, "The chance of finding the difference"))
    print(analysis.paragraph())


def _trial_counts(text: str | None, planned: int) -> list[int]:
    if text is None:
        return sorted({max(1, planned // 4), max(1, planned // 2), planned})
    counts = sorted(set(_whole_numbers(text, "--trials", 1, MAX_TRIALS)))
    if len(counts) > MAX_TRIAL_COUNTS:
        raise FacelabError(f"--trials takes at most {MAX_TRIAL_COUNTS} numbers.")
    return counts


def _whole_numbers(text: str, option: str, low: int, high: int) -> list[int]:
    try:
        values = [int(part) for part in text.replace(",", " ").split()]
    except ValueError:
        values = []
    if not values or min(values) < low or max(values) > high:
        raise FacelabError(f"{option} takes whole numbers from {low} to {high}, separated by commas, not {text!r}.")
    return values


def _check_range(value: float | None, option: str, low: float, high: float) -> None:
    if value is not None and not low <= value <= high:
        raise FacelabError(f"{option} must be from {low:g} to {high:g}, not {value:g}.")
