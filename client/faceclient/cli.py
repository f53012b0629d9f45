"""The `faceclient` command."""

from pathlib import Path
from typing import Annotated

import typer

from facecommon.errors import FacelabError, plain_errors

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


@app.command(no_args_is_help=True)
def faceclient(
    server: Annotated[str | None, typer.Option(metavar="HOST[:PORT]", help="Where faceserver runs.")] = None,
    participant: Annotated[str | None, typer.Option(metavar="ID", help="Run this one person, then exit.")] = None,
    pilot: Annotated[bool, typer.Option("--pilot", help="Sessions that do not count or freeze the study.")] = False,
    windowed: Annotated[bool, typer.Option("--windowed", help="A window instead of the full screen.")] = False,
    screen: Annotated[int, typer.Option(help="Which monitor, from 0.")] = 0,
    check: Annotated[bool, typer.Option("--check", help="Test this booth, and run nobody.")] = False,
    enrol: Annotated[Path | None, typer.Option(metavar="FILE", help="Store a key from `faceserver booth add`.")] = None,
) -> None:
    """Show pairs of faces in a booth, and send the choices to faceserver."""
    from faceclient.session import connect
    from facecommon.keys import BoothKey, enrolled_key_path

    if enrol:
        key = BoothKey.read(enrol)
        key.write(enrolled_key_path())
        print(f"This booth is enrolled as {key.name}. Delete {enrol} now: it holds the booth's secret key.")
    if server is None:
        if enrol:
            return
        raise FacelabError("Say where the server is: faceclient --server HOST")

    with connect(server) as booth:
        if check:
            from faceclient.check import check as check_booth

            check_booth(booth, screen_number=screen)
        else:
            from faceclient.display import load_psychopy

            load_psychopy()
            from faceclient.experiment import run

            run(booth, participant, pilot=pilot, windowed=windowed, screen_number=screen)


def main() -> None:
    with plain_errors():
        app()
