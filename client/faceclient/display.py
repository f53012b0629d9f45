"""Loads PsychoPy, late and with a plain message if it cannot run here."""

import importlib
import os
import sys

from facecommon.errors import FacelabError


def load_psychopy() -> None:
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise FacelabError("There is no display (DISPLAY is not set). Run faceclient on the booth's own desktop.")
    arguments, sys.argv = sys.argv, sys.argv[:1]  # importing PsychoPy parses the command line
    try:
        importlib.import_module("psychopy.logging").console.setLevel("ERROR")
        importlib.import_module("psychopy.visual")
    except ModuleNotFoundError:
        raise FacelabError("PsychoPy is not installed. Install facelab with its `client` extra.") from None
    except Exception as error:  # pyglet has an exception of its own for each missing piece
        raise FacelabError(
            f"PsychoPy cannot use this display ({error}). Check the desktop and the OpenGL driver."
        ) from None
    finally:
        sys.argv = arguments
