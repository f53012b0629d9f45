"""Commands that turn answers into results."""

import atexit
import gc
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facecommon.errors import FacelabError
from faceserver.cli.common import HERE, Device, Out, Pilot, numbers, open_study

if TYPE_CHECKING:
    from faceserver.report.writing import WrittenReport

Exclude = Annotated[list[str] | None, typer.Option(metavar="ID", help="Leave someone out, on the record; repeatable.")]
Components = Annotated[list[str] | None, typer.Option(metavar="I,J", help="The axes of Figure 2; repeatable.")]
Grids = Annotated[bool, typer.Option("--grids", help="Save each full grid too (344 MB at 8 dimensions).")]
ExcludeFlagged = Annotated[bool, typer.Option("--exclude-flagged", help="Leave out whoever is flagged, on the record.")]
Names = Annotated[list[str] | None, typer.Option(metavar="I=NAME", help="Call a component by a name; repeatable.")]
GroupColumn = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The column or question that gives the groups.")
]
Covariates = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="Also compare tastes along this column; repeatable.")
]


def report(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[DIR]...", help="One study's folder, or several sites'.", show_default="the current one"
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder to write.", show_default="DIR/report")
    ] = None,
    exclude: Exclude = None,
    exclude_flagged: ExcludeFlagged = False,
    group: GroupColumn = None,
    covariate: Covariates = None,
    components: Components = None,
    name: Names = None,
    grids: Grids = False,
    pilot: Pilot = False,
    faces: Annotated[bool, typer.Option(help="Without faces, the generator is not needed.")] = True,
    device: Device = "auto",
) -> None:
    """Write DIR/report/index.html, with its figures and tables."""
    _collect_less()
    from faceserver.report.writing import ReportOptions, report_studies

    options = ReportOptions(
        exclude=exclude or [],
        exclude_flagged=exclude_flagged,
        names=_names(name),
        group=group,
        covariates=covariate or [],
        components=_axes(components),
        save_grids=grids,
    )
    studies = [open_study(folder) for folder in folders or [HERE]]
    _announce(report_studies(studies, options, out=out, pilot=pilot, device=device if faces else None))


def analyze(
    choices: Annotated[Path, typer.Argument(metavar="CHOICES.csv")],
    out: Out,
    participant: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The IDs' column; `none` if all rows are one person's.")
    ] = None,
    rt: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The response times' column; `none` does without them.")
    ] = None,
    rt_unit: Annotated[str | None, typer.Option(metavar="s|ms", help="The response times' unit.")] = None,
    levels: Annotated[int | None, typer.Option(metavar="N", help="The size of the rating scale.")] = None,
    points: Annotated[Path | None, typer.Option(metavar="FILE", help="The rated items' coordinates.")] = None,
    covariate: Covariates = None,
    bounds: Annotated[list[str] | None, typer.Option(metavar="LOW,HIGH", help="Once, or once per dimension.")] = None,
    faces: Annotated[bool, typer.Option("--faces", help="The coordinates are a face space's, in SD.")] = False,
    protocol: Annotated[
        str | None, typer.Option(help="Whose model to fit.", show_default="the file's, or adaptive")
    ] = None,
    exclude: Exclude = None,
    exclude_flagged: ExcludeFlagged = False,
    group: GroupColumn = None,
    components: Components = None,
    name: Names = None,
    grids: Grids = False,
) -> None:
    """Report on any choices or ratings, without faces."""
    _collect_less()
    from faceserver.analysis.choicefile import ChoiceOptions, read_choices
    from faceserver.report.writing import ReportOptions, report_choices

    options = ReportOptions(
        exclude=exclude or [],
        exclude_flagged=exclude_flagged,
        names=_names(name),
        group=group,
        components=_axes(components),
        save_grids=grids,
    )
    ranges = [numbers(text, "--bounds", 2) for text in bounds or []]
    reading = ChoiceOptions(
        protocol=protocol,
        bounds=[(low, high) for low, high in ranges],
        faces=faces,
        participant=participant,
        rt=rt,
        rt_unit=rt_unit,
        levels=levels,
        points=points,
        covariates=[column for column in [*(covariate or []), group] if column],
    )
    _announce(report_choices(choices, read_choices(choices, reading), options, out))


def _collect_less() -> None:
    """scipy, matplotlib and torch make half a million objects that stay. Searching them for garbage takes a second."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)


def _axes(components: list[str] | None) -> list[tuple[int, int]]:
    pairs = []
    for text in components or []:
        first, second = numbers(text.lower().replace("pc", ""), "--components", 2)
        if not (first.is_integer() and second.is_integer()):
            raise FacelabError(f"--components takes two whole numbers, not {text!r}.")
        pairs.append((int(first), int(second)))
    return list(dict.fromkeys(pairs))


def _names(texts: list[str] | None) -> dict[int, str]:
    names = {}
    for text in texts or []:
        match = re.fullmatch(r"\s*(?:pc|x)?\s*([0-9]{1,3})\s*=\s*(\S.{0,39}?)\s*", text, re.IGNORECASE)
        if not match:
            raise FacelabError(f"--name takes a component and up to 40 letters, as in 1=width, not {text!r}.")
        names[int(match[1])] = match[2]
    return names


def _announce(written: WrittenReport) -> None:
    for notice in written.notices:
        print(notice)
    print(f"Wrote {written.page}")
