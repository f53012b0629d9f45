"""Arguments and output that several commands share."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facecommon.errors import FacelabError

if TYPE_CHECKING:
    from rich.table import Table

    from faceserver.study.folder import Study

HERE = Path()
Folder = Annotated[Path, typer.Argument(metavar="[DIR]", help="The study's folder.", show_default="the current one")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")]
Pilot = Annotated[bool, typer.Option("--pilot", help="Use the pilot sessions instead of the real ones.")]


def new_app(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False, no_args_is_help=True
    )


def open_study(folder: Path) -> Study:
    from faceserver.study.folder import Study

    return Study.open(folder)


def numbers(text: str, option: str, count: int) -> list[float]:
    """`1,2` as typed after an option."""
    try:
        values = [float(part) for part in text.replace(",", " ").split()]
    except ValueError:
        values = []
    if len(values) != count or not all(abs(value) < 1e300 for value in values):
        wanted = "one number" if count == 1 else f"{count} numbers separated by commas"
        raise FacelabError(f"{option} takes {wanted}, not {text!r}.")
    return values


def table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> Table:
    """Cells are plain text, so that an ID with brackets is not read as markup."""
    from rich import box
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(name, overflow="fold") for name in header)
    result = Table(
        *columns, title=Text(title), title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True
    )
    for row in rows:
        result.add_row(*(Text(str(cell)) for cell in row))
    return result


def show(*things: object) -> None:
    from rich.console import Console

    console = Console(markup=False, highlight=False)
    Console(markup=False, highlight=False, width=None if console.is_terminal else 160).print(*things)
