"""Key presses with their true times, and typed text."""

import time
from dataclasses import dataclass
from typing import Any

import pyglet
from psychopy import event, logging
from psychopy.hardware import keyboard

from facecommon.errors import FacelabError

BACKSPACE, ENTER = "\b", "\r"


def now() -> float:
    """On the clock of flips and presses."""
    return float(logging.defaultClock.getTime())


@dataclass(frozen=True)
class Press:
    key: str
    time: float


def open_device() -> Any:
    device = keyboard.Keyboard()
    if device.getBackend() != "ptb":
        raise FacelabError(
            "PsychoPy cannot load psychtoolbox, and its other keyboard loses and mistimes presses. "
            "On Linux install libjack-jackd2-0 and libasound2; on Windows reinstall facelab[client]."
        )
    return device


class Keyboard:
    def __init__(self, device: Any, window: Any) -> None:
        self._device, self._handle = device, window.winHandle
        self.backend: str = device.getBackend()
        self._latest = now()
        self._typed: list[str] = []
        self._handle.push_handlers(on_text=self._on_text, on_text_motion=self._on_motion)

    def poll(self) -> list[Press]:
        """New presses in order, each once, whether the key is still down or was only tapped."""
        time.sleep(0.001)
        self._handle.dispatch_events()  # or Windows calls the window "not responding"
        event.clearEvents()  # PsychoPy's own copy of each key, which would otherwise pile up
        keys = self._device.getKeys(waitRelease=False) + self._device.getKeys(waitRelease=True)
        # A key is reported again when it is released, with the time at which it went down.
        fresh = sorted({(key.tDown, key.name) for key in keys if key.tDown > self._latest})
        if fresh:
            self._latest = fresh[-1][0]
        return [Press("return" if name == "num_enter" else name, down) for down, name in fresh]

    def typed(self) -> str:
        """Text since the last call, as the layout and input method make it, with BACKSPACE and ENTER in place."""
        text, self._typed = "".join(self._typed), []
        return text

    def _on_text(self, text: str) -> None:
        self._typed = [*self._typed[-255:], text]

    def _on_motion(self, motion: int) -> None:
        if motion == pyglet.window.key.MOTION_BACKSPACE:
            self._on_text(BACKSPACE)
