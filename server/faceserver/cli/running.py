"""Commands that run a server."""

import itertools
import os
import signal
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facecommon.errors import FacelabError
from faceserver.cli.common import HERE, Device, Folder, open_study, show, table
from faceserver.stylegan import DeviceLost

if TYPE_CHECKING:
    from faceserver.serving.booths import Booths
    from faceserver.serving.server import Server
    from faceserver.study.folder import Study

M_ARENA_MAX = -8  # from malloc.h
BOOTH_PYTHON = Path(sys.prefix, "booth", "bin", "python")


def serve(
    folder: Folder = HERE,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "0.0.0.0",
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="0 takes a free one.", show_default="5555")] = None,
    device: Device = "auto",
    web: Annotated[
        int | None, typer.Option(min=0, max=65535, metavar="PORT", help="Also serve browsers, on this port.")
    ] = None,
    web_host: Annotated[
        str | None, typer.Option(help="The address to listen on for browsers.", show_default="127.0.0.1")
    ] = None,
) -> None:
    """Serve a study to booths, until Ctrl-C."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # while starting
    import structlog

    from facecommon import logs
    from facecommon.wire import DEFAULT_PORT
    from faceserver.serving.booths import Booths
    from faceserver.serving.server import open_server

    if web_host is not None and web is None:
        raise FacelabError("--web-host goes with --web PORT.")
    _share_one_heap()
    study, booths = open_study(folder), Booths()
    logs.configure(study.folder / "server.log")
    if port is None:
        port = DEFAULT_PORT
    try:
        with ExitStack() as stack:
            server = stack.enter_context(open_server(study, booths, host, port, device, processes=True))
            web_url = None
            if web is not None:
                web_url = _open_web(stack, study, server, web_host or "127.0.0.1", web)
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: server.endpoint.stop())
            _announce(study, server, booths, host, web_url)
            server.run()
    except DeviceLost as error:
        structlog.get_logger().error(f"{error} Every acknowledged answer is stored, and booths carry on by themselves.")
        os._exit(1)  # an orderly exit would call the card again, and could hang
    print("Stopped. Every acknowledged answer is stored.")


def _share_one_heap() -> None:
    """glibc gives each thread a heap of its own, and each heap keeps the space of the faces that passed through it."""
    import ctypes
    import platform

    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def _open_web(stack: ExitStack, study: Study, server: Server, host: str, port: int) -> str:
    from faceserver.serving.addresses import listening_address
    from faceserver.serving.online.links import note_web_address
    from faceserver.web.endpoint import open_web

    listening_address(host, option="--web-host")
    endpoint = stack.enter_context(open_web(server.service, study.settings, host=host, port=port))
    note_web_address(study, endpoint.url)
    return endpoint.url


def _announce(study: Study, server: Server, booths: Booths, host: str, web_url: str | None) -> None:
    from faceserver.serving.addresses import booths_address
    from faceserver.space.anonymity import stored_space_warning

    settings, generator = study.settings, server.painter.generator
    print(
        f"Serving {study.name} ({settings.protocol}, {settings.session_length} trials a session) "
        f"on {generator.device} in {generator.precision}."
    )
    command = f"faceclient --server {booths_address(host, server.endpoint.port)}"
    warning = stored_space_warning(study.space)
    if warning:
        print(f"Warning: {warning}")
    if study.pilots_only:
        print(study.pilots_only)
        command += " --pilot"
    if web_url:
        print(f"Browsers: {web_url} (make a link with `faceserver link`)")
    if not booths.enrolled():
        print("No other PC is enrolled yet. For each one, run: faceserver booth add NAME")
    print(f"In each booth, run:\n\n    {command}\n", flush=True)


def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="A new folder.", show_default="facelab-demo")
    ] = None,
    play: Annotated[bool, typer.Option("--play", help="Sit in the booth yourself.")] = False,
    web: Annotated[bool, typer.Option("--web", help="Take part in your own browser.")] = False,
    booth_python: Annotated[
        Path, typer.Option(help="For --play: the Python that has the booth.", show_default="that of `make play`")
    ] = BOOTH_PYTHON,
) -> None:
    """Run a whole study, with no GPU or download."""
    import logging

    from facecommon import logs
    from faceserver.demo.run import run_demo

    if play and web:
        raise FacelabError("Choose one of --play and --web.")
    if play and not booth_python.is_file():
        raise FacelabError(
            f"There is no booth at {booth_python}. PsychoPy needs a Python of its own: run `make play` in a clone, "
            "or name an installed booth's with --booth-python. --web needs none."
        )
    logs.configure(console_level=logging.ERROR)
    names = itertools.chain(["facelab-demo"], (f"facelab-demo-{number}" for number in itertools.count(2)))
    folder = folder or next(path for path in map(Path, names) if not path.exists())
    if web:
        from faceserver.demo.web import run_web_demo

        study, results = run_web_demo(folder)
    else:
        study, results = run_demo(folder, booth_python=booth_python if play else None)
    rows = ([result.run.participant, *(f"{value:+.2f}" for value in result.best)] for result in results)
    show(table(["", *(f"PC{i + 1}" for i in range(study.space.dims))], rows, "Each participant's best face, in SD"))
    print(f"The faces:  {study.report_folder / 'best-faces.png'}\nThe report: {study.report_folder / 'index.html'}")
