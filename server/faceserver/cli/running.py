"""Commands that run a server."""

import itertools
import signal
import socket
import sys
from pathlib import Path
from typing import Annotated

import typer

from faceserver.cli.common import HERE, Device, Folder, open_study, show, table


def serve(
    folder: Folder = HERE,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "0.0.0.0",
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="0 takes a free one.", show_default="5555")] = None,
    device: Device = "auto",
) -> None:
    """Serve a study to booths, until Ctrl-C."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # while starting
    from facecommon import logs
    from facecommon.messages import DEFAULT_PORT
    from faceserver.serving.booths import Booths
    from faceserver.serving.server import open_server

    study, booths = open_study(folder), Booths()
    logs.configure(study.folder / "server.log")
    with open_server(study, booths, host, DEFAULT_PORT if port is None else port, device) as server:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: server.endpoint.stop())
        generator, port = server.painter.generator, server.endpoint.port
        address = (socket.gethostname() if host == "0.0.0.0" else host) + f":{port}" * (port != DEFAULT_PORT)
        lines = [
            f"Serving {study.name} ({study.settings.protocol}, {study.settings.session_length} trials a session) "
            f"on {generator.device} in {generator.precision}.",
            study.pilots_only,
            not booths.enrolled() and "No other PC is enrolled yet. For each one, run: faceserver booth add NAME",
            f"In each booth, run:\n\n    faceclient --server {address}{' --pilot' * bool(study.pilots_only)}\n",
        ]
        print(*filter(None, lines), sep="\n", flush=True)
        server.run()
    print("Stopped. Every acknowledged answer is stored.")


def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="A new folder.", show_default="facelab-demo")
    ] = None,
    play: Annotated[bool, typer.Option("--play", help="Sit in the booth yourself.")] = False,
) -> None:
    """Run a whole study, with no GPU or download."""
    import logging

    from facecommon import logs
    from faceserver.demo.run import run_demo

    logs.configure(console_level=logging.ERROR)
    names = itertools.chain(["facelab-demo"], (f"facelab-demo-{number}" for number in itertools.count(2)))
    study, results = run_demo(folder or next(path for path in map(Path, names) if not path.exists()), play=play)
    rows = ([result.run.participant, *(f"{value:+.2f}" for value in result.best)] for result in results)
    show(table(["", *(f"PC{i + 1}" for i in range(study.space.dims))], rows, "Each participant's best face, in SD"))
    print(f"The faces:  {study.report_folder / 'best-faces.png'}\nThe report: {study.report_folder / 'index.html'}")
