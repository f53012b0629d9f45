"""The `faceserver` command. Each command imports what it needs when it runs, so that the others start quickly."""

import os
import sqlite3
import sys
from collections.abc import Callable
from pathlib import Path

from facecommon import __version__
from facecommon.errors import FacelabError, plain_errors
from faceserver.cli import admin, booths, check, exports, link, planning, results, running, setup, simulate, status
from faceserver.cli.common import new_app
from faceserver.stylegan import CheckpointError, card_errors

app = new_app("Measure what people prefer in faces. Without a command, `faceserver [DIR]` serves the study in DIR.")
COMMANDS: dict[str, Callable[..., None]] = {
    "demo": running.demo,
    "init": setup.init,
    "check": check.check,
    "serve": running.serve,
    "link": link.link,
    "status": status.status,
    "report": results.report,
    "export": exports.export,
    "analyze": results.analyze,
    "simulate": simulate.simulate,
    "power": planning.power,
    "population": planning.population,
    "render": exports.render,
    "withdraw": admin.withdraw,
    "rename": admin.rename,
    "correct": admin.correct,
    "backup": admin.backup,
}
GROUPS = {"space": setup.space, "booth": booths.booth}
for _name, _command in COMMANDS.items():
    app.command(_name)(_command)
for _name, _group in GROUPS.items():
    app.add_typer(_group, name=_name)


def main() -> None:
    # Idle OpenMP threads otherwise spin, on the cores that the learner and the encoder need.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    arguments, names = sys.argv[1:], [*COMMANDS, *GROUPS]
    first = arguments[0] if arguments else "."
    with plain_errors(CheckpointError, sqlite3.Error), card_errors():
        try:
            if first == "--version":
                return print("facelab", __version__)
            if first not in (*names, "--help"):
                if not first.startswith("-") and not Path(first).exists():
                    from facecommon.names import suggestion

                    raise FacelabError(f"{first} is neither a command nor a folder.{suggestion(first, names)}")
                arguments.insert(0, "serve")
            app(arguments, prog_name="faceserver")
        except ModuleNotFoundError as error:
            raise FacelabError(f"{error.name} is not installed. Install facelab with its `server` extra.") from None
