"""Loads PsychoPy, late and with a plain message if it cannot run here, and looks at the monitor."""

import importlib
import os
import sys
from typing import Any

from faceclient import windows
from facecommon.errors import FacelabError

ON_WINDOWS = os.name == "nt"


def load_psychopy() -> None:
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise FacelabError("There is no display (DISPLAY is not set). Run faceclient on the booth's own desktop.")
    if ON_WINDOWS:
        windows.ask_for_true_pixels()  # importing PsychoPy makes pyglet's first window
    arguments, sys.argv = sys.argv, sys.argv[:1]  # and it parses the command line
    try:
        importlib.import_module("psychopy.logging").console.setLevel("ERROR")
        importlib.import_module("psychopy.visual")
        importlib.import_module("uharfbuzz")
    except ModuleNotFoundError as error:
        raise FacelabError(
            f"{error.name} is not installed. The booth needs its own Python, 3.11 or 3.12: run the booth script in "
            "deploy/, or `pip install ./client` there."
        ) from None
    except Exception as error:  # pyglet has an exception of its own for each missing piece
        raise FacelabError(
            f"PsychoPy cannot use this display ({error}). Check the desktop and the OpenGL driver."
        ) from None
    finally:
        sys.argv = arguments


def monitor_size(number: int) -> tuple[int, int]:
    monitor = _monitor(number)
    return monitor.width, monitor.height


def require_true_pixels(number: int) -> None:
    """Refuses if Windows would enlarge the window, and so resample the faces."""
    if not ON_WINDOWS:
        return
    monitor = _monitor(number)
    if not windows.has_true_pixels() or monitor.get_mode().width != monitor.width:
        raise FacelabError(
            "Windows may scale this program's window, which would resample the faces. In the properties of "
            f"{sys.executable}, under Compatibility, turn off the override of high DPI settings."
        )


def _monitor(number: int) -> Any:
    monitors = importlib.import_module("pyglet.canvas").get_display().get_screens()
    if not 0 <= number < len(monitors):
        raise FacelabError(f"There is no screen {number}: this PC has {len(monitors)}, counted from 0.")
    return monitors[number]
