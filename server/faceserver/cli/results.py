"""Commands that turn answers, real or simulated, into results."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from faceserver.cli.common import HERE, Device, Folder, Pilot, numbers, open_study, show, table

if TYPE_CHECKING:
    from faceserver.analysis.report import Options

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")]
Exclude = Annotated[list[str] | None, typer.Option(metavar="ID", help="Leave someone out, on the record; repeatable.")]
Components = Annotated[list[str] | None, typer.Option(metavar="I,J", help="The axes of Figure 2; repeatable.")]
Grids = Annotated[bool, typer.Option("--grids", help="Save each full grid too (344 MB at 8 dimensions).")]


def _options(exclude: list[str] | None, components: list[str] | None, grids: bool) -> "Options":
    from faceserver.analysis.report import Options

    pairs = [numbers(text.lower().replace("pc", ""), "--components", 2) for text in components or []]
    return Options(exclude or [], [(int(first), int(second)) for first, second in pairs], grids)


def report(
    folder: Folder = HERE,
    exclude: Exclude = None,
    components: Components = None,
    grids: Grids = False,
    pilot: Pilot = False,
    faces: Annotated[bool, typer.Option(help="Without faces, the generator is not needed.")] = True,
    device: Device = "auto",
) -> None:
    """Write DIR/report/index.html, with its figures and tables."""
    from faceserver.analysis.report import report_study

    study = open_study(folder)
    report_study(study, _options(exclude, components, grids), pilot=pilot, device=device if faces else None)
    print(f"Wrote {study.report_folder / 'index.html'}")


def export(
    out: Out,
    folder: Folder = HERE,
    stimuli: Annotated[bool, typer.Option("--stimuli", help="Redraw every face that was shown.")] = False,
    pilot: Pilot = False,
    device: Device = "auto",
) -> None:
    """Write trials.csv, a codebook and the settings."""
    from faceserver.analysis.export import export as write

    records = write(open_study(folder), out, pilot=pilot, stimuli_device=device if stimuli else None)
    trials = sum(map(len, records.trials.values()))
    print(f"Wrote {trials} trials of {len(records.sessions)} sessions to {out / 'trials.csv'}")


def analyze(
    choices: Annotated[Path, typer.Argument(metavar="CHOICES.csv")],
    out: Out,
    bounds: Annotated[list[str] | None, typer.Option(metavar="LOW,HIGH", help="Once, or once per dimension.")] = None,
    protocol: Annotated[
        str | None, typer.Option(help="Whose model to fit.", show_default="the file's, or adaptive")
    ] = None,
    exclude: Exclude = None,
    components: Components = None,
    grids: Grids = False,
) -> None:
    """Report on any pairwise choices, without faces."""
    from faceserver.analysis.report import report_choices

    box = [(low, high) for low, high in (numbers(text, "--bounds", 2) for text in bounds or [])]
    report_choices(choices, out, _options(exclude, components, grids), protocol, box)
    print(f"Wrote {out / 'index.html'}")


def simulate(
    folder: Folder = HERE,
    participants: Annotated[int, typer.Option(min=2, max=10_000, help="Simulated people per protocol.")] = 30,
    noise: Annotated[float, typer.Option(min=0.001, max=100, help="In judging a face, in SD of its utility.")] = 0.5,
    out: Annotated[Path | None, typer.Option(metavar="DIR", show_default="DIR/simulation")] = None,
) -> None:
    """See what each protocol will buy, before any real session."""
    from faceserver.simulation import power

    study = open_study(folder)
    out, curves = (
        out or study.folder / "simulation",
        power.simulate(study.settings, study.space.dims, participants, noise),
    )
    power.write_curves(curves, out)
    rows = (
        [row["protocol"], row["trials"], *(f"{row[name]:.2f} ± {row[f'{name}_se']:.2f}" for name in power.MEASURES)]
        for row in curves.rows()
        if row["trials"] in curves.trials[::-2]
    )
    show(table(["Protocol", "Trials", "Regret ± SE", "Map correlation ± SE"], rows))
    print(f"Wrote {out / 'power.png'} and power.csv")
