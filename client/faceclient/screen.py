"""The PsychoPy window and what can be drawn in it."""

import itertools
import statistics
import sys

import pyglet
from PIL import Image, ImageColor
from psychopy import visual

from faceclient.lettering import draw_text, find_font
from facecommon.errors import FacelabError
from facecommon.messages import Presentation

MARGIN_PX = 70  # above the faces for the question, and below them for the progress bar


def screen_size(number: int) -> tuple[int, int]:
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.shcore.SetProcessDpiAwareness(2)  # or display scaling would resample the faces
    screens = pyglet.canvas.get_display().get_screens()
    if not 0 <= number < len(screens):
        raise FacelabError(f"There is no screen {number}: this PC has {len(screens)}, counted from 0.")
    return screens[number].width, screens[number].height


def check_fit(show: Presentation, size: tuple[int, int]) -> None:
    """Faces are shown pixel for pixel or not at all."""
    needed = 2 * show.size_px + show.gap_px, show.size_px + 2 * MARGIN_PX
    if needed[0] > size[0] or needed[1] > size[1]:
        raise FacelabError(
            f"A pair needs {needed[0]}×{needed[1]} pixels and this screen has {size[0]}×{size[1]}. "
            "Raise its resolution, or lower display.size_px in study.toml."
        )
    if show.screen_width_px not in (None, size[0]):
        raise FacelabError(
            f"The face size in degrees was worked out for a screen {show.screen_width_px} pixels wide, and this one "
            f"has {size[0]}. Change its resolution, or display.screen_width_px in study.toml."
        )


class Screen:
    """Each method that shows something returns the time of its flip, on the clock of key presses."""

    def __init__(self, show: Presentation, *, windowed: bool, number: int) -> None:
        size = screen_size(number)
        check_fit(show, size)
        self._show, self._font = show, find_font(show.characters)
        if windowed:
            size = (
                min(size[0], max(2 * show.size_px + show.gap_px + 80, 1100)),
                min(size[1], max(show.size_px + 160, 700)),
            )
        rgb = ImageColor.getrgb(show.background)
        self._ink = "#ffffff" if sum(rgb) < 3 * 150 else "#000000"
        self.window = window = visual.Window(
            size, screen=number, fullscr=not windowed, units="pix", color=rgb, colorSpace="rgb255", title="facelab",
            allowGUI=windowed, checkTiming=False, autoLog=False,
        )  # fmt: skip
        window.mouseVisible = windowed
        self._width, self._height = map(int, window.size)
        self._letters = max(20, self._height // 32)
        # Stimuli are reused: PsychoPy never frees a discarded one.
        self._left, self._right, self._question, self._body, self._hint = (
            visual.ImageStim(window, interpolate=False, autoLog=False) for _ in range(5)
        )
        self._cross = [self._rectangle(24, 2), self._rectangle(2, 24)]
        self._bar_width = min(400, self._width // 3)
        self._track, self._bar = self._rectangle(self._bar_width, 4, opacity=0.2), self._rectangle(1, 4, opacity=0.7)
        self._said: dict[int, str] = {}
        self.refresh_hz = self._measure_refresh()

    def close(self) -> None:
        self.window.close()

    def page(self, text: str, hint: str = "") -> float:
        width = min(self._width - 120, 34 * self._letters)
        self._write(self._body, text, self._letters, (width, self._height * 7 // 10), self._height // 25)
        self._write(self._hint, hint, self._letters * 4 // 5, (width, self._height // 8), -self._height * 2 // 5)
        return self._flip(self._body, self._hint)

    def load(self, left: Image.Image, right: Image.Image, question: str) -> None:
        """Does the slow part of showing a pair, ahead of its onset."""
        size, gap = self._show.size_px, self._show.gap_px
        self._place(self._left, left, -size - gap // 2, -(size // 2))
        self._place(self._right, right, gap - gap // 2, -(size // 2))
        box = self._width - 40, MARGIN_PX - 14
        self._write(self._question, question, self._letters, box, size - size // 2 + MARGIN_PX // 2)

    def set_progress(self, share: float) -> None:
        y = -(self._show.size_px + MARGIN_PX) // 2
        self._track.pos = 0, y
        self._bar.size, self._bar.pos = (max(share * self._bar_width, 1), 4), ((share - 1) * self._bar_width / 2, y)

    def fixation(self) -> float:
        return self._flip(*self._cross, *self._progress)

    def pair(self) -> float:
        return self._flip(self._left, self._right, self._question, *self._progress)

    def question_only(self) -> float:
        return self._flip(self._question, *self._progress)

    @property
    def _progress(self) -> list[visual.Rect]:
        return [self._track, self._bar] if self._show.progress else []

    def _flip(self, *stimuli: visual.BaseVisualStim) -> float:
        for stimulus in stimuli:
            stimulus.draw()
        return float(self.window.flip())

    def _rectangle(self, width: int, height: int, opacity: float = 1.0) -> visual.Rect:
        return visual.Rect(self.window, width, height, fillColor=self._ink, lineWidth=0, opacity=opacity, autoLog=False)

    def _place(self, stimulus: visual.ImageStim, image: Image.Image, x: int, y: int) -> None:
        """Puts the lower left corner on a whole pixel, also in a window with an odd side."""
        stimulus.image, stimulus.size = image, image.size
        stimulus.pos = x + (image.width + self._width % 2) / 2, y + (image.height + self._height % 2) / 2

    def _write(self, stimulus: visual.ImageStim, text: str, letters: int, box: tuple[int, int], y: int) -> None:
        if self._said.get(id(stimulus)) != text:
            self._said[id(stimulus)] = text
            image = draw_text(text, self._font, letters, box, self._ink, self._show.background)
            self._place(stimulus, image, -image.width // 2, y - image.height // 2)

    def _measure_refresh(self) -> float:
        flips = [self._flip() for _ in range(24)][3:]
        return round(1 / max(statistics.median(b - a for a, b in itertools.pairwise(flips)), 1e-4), 1)
