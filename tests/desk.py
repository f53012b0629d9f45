"""A virtual screen with a real keyboard and mouse, and the real `faceclient` on it."""

import os
import re
import subprocess
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np
from PIL import ImageGrab

from facecommon.geometry import Grid
from faceserver.cli.running import BOOTH_PYTHON
from helpers import eventually

PATIENCE_S = 300  # a booth starts slowly on a busy machine
GREY = 128
KANJI = "山田楽"  # that can be typed
PAIR = Grid(faces=2, size_px=128, gap_px=80)

# X's codes for the places on a US keyboard. A name would make xdotool add modifiers of its own.
KEY_CODES = {
    **dict(zip("1234567890", range(10, 20), strict=True)),
    **dict(zip("qwertyuiop", range(24, 34), strict=True)),
    **dict(zip("asdfghjkl", range(38, 47), strict=True)),
    **dict(zip("zxcvbnm", range(52, 59), strict=True)),
    **{f"num_{digit}": code for digit, code in enumerate((90, 87, 88, 89, 83, 84, 85, 79, 80, 81))},
    "lshift": 50, "rshift": 62, "comma": 59, "period": 60, "slash": 61, "left": 113, "right": 114, "up": 111,
    "down": 116, "space": 65, "return": 36, "escape": "Escape", "backspace": 22,
}  # fmt: skip


def find(part, pixels):
    """The top and left of a picture within a larger one, or None."""
    row = int(part.std(axis=(1, 2)).argmax())
    start = -1
    haystack, needle = pixels.tobytes(), part[row].tobytes()
    while (start := haystack.find(needle, start + 1)) >= 0:
        y, x = divmod(start // 3, pixels.shape[1])
        if np.array_equal(pixels[y - row : y - row + part.shape[0], x : x + part.shape[1]], part):
            return y - row, x
    return None


def faces_in(pixels, grid):
    y, x = pixels.shape[0] // 2, pixels.shape[1] // 2
    size = grid.size_px
    found = [pixels[y - box.bottom - size :, x + box.left :][:size, :size] for box in grid.places()]
    return found if all(np.ptp(face, axis=2).max() > 30 for face in found) else None


@cache
def written(text, size_px):
    """How a line that starts with this text looks, cut close."""
    from faceclient.text.fonts import Fonts
    from faceclient.text.lettering import Lettering

    lettering = Lettering(Fonts(text), colour="#ffffff", background="#808080")
    pixels = np.array(lettering.centred(text, size_px, (10**4, 10**4)))
    rows, columns = np.nonzero(pixels[:, :, 0] != GREY)
    return pixels[rows.min() : rows.max() + 1, columns.min() : columns.max() - 2]


class Desk:
    def __init__(self, home, size="1280x800"):
        read, write = os.pipe()
        command = ["Xvfb", "-displayfd", str(write), "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset"]
        self.xvfb = subprocess.Popen(command, pass_fds=[write], stderr=subprocess.DEVNULL)
        os.close(write)
        with os.fdopen(read) as pipe:
            self.display = ":" + pipe.readline().strip()
        self.env = os.environ | {"DISPLAY": self.display, "HOME": str(home)}
        self._add_keys_for(KANJI)
        self.python = [BOOTH_PYTHON]
        self.client, self.log = None, Path(home) / "client.log"

    def _add_keys_for(self, letters):
        """xdotool would map a key for a moment only, and a busy booth would miss that."""
        from Xlib.display import Display

        first_spare_code, unicode_keysyms = 200, 0x1000000
        with closing(Display(self.display)) as display:
            display.change_keyboard_mapping(first_spare_code, [[unicode_keysyms + ord(one)] * 2 for one in letters])
            display.sync()

    def close(self):
        self.kill()
        self.xvfb.terminate()
        self.xvfb.wait()

    def start(self, *arguments, **env):
        self.start_python("-m", "faceclient", *arguments, **env)

    def start_python(self, *arguments, **env):
        with self.log.open("wb") as log:
            command = [*self.python, *map(str, arguments)]
            self.client = subprocess.Popen(command, env=self.env | env, stdout=log, stderr=log)

    def kill(self):
        if self.client:
            self.client.kill()
            self.client.wait()

    def output(self):
        return self.log.read_text("utf-8", "replace")

    def finish(self):
        status = self.client.wait(PATIENCE_S)
        assert "Traceback" not in self.output(), self.output()
        return status, self.output()

    def xdotool(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], env=self.env | {"LC_ALL": "C.UTF-8"}, check=True)

    def press(self, *keys):
        self.xdotool("key", *(KEY_CODES[key] for key in keys))

    def click(self, y, x):
        self.xdotool("mousemove", x, y, "click", 1)

    def grab(self):
        return ImageGrab.grab(xdisplay=self.display)

    def screen(self):
        assert self.client.poll() is None, self.output()
        return np.array(self.grab())

    def until(self, look, name=""):
        """Waits until `look(pixels)` finds something. SCREENSHOTS names a folder in which to keep the screens."""
        try:
            found = eventually(lambda: look(self.screen()), PATIENCE_S)
        except AssertionError:
            self.grab().save(self.log.with_name("last-screen.png"))
            raise
        if name and "SCREENSHOTS" in os.environ:
            self.grab().save(Path(os.environ["SCREENSHOTS"], f"{name}.png"))
        return found

    def reads(self, text, name=""):
        """Waits for a line that starts with this text, and returns its top and left."""
        return self.until(lambda pixels: self.place_of(text, pixels), name)

    def place_of(self, text, pixels):
        letters_px = max(20, pixels.shape[0] // 32)
        return find(written(text, letters_px), pixels) or find(written(text, letters_px * 4 // 5), pixels)

    def types(self, text):
        self.xdotool("type", text)
        self.reads(text + "_")

    def try_keys(self, keys):
        """With print_keys.py running: the name under which each press arrives."""

        def names():
            return [name for name in re.findall(r"pressed (\w+)\.", self.output()) if name != "click"]

        for count, key in enumerate([*keys, "escape"], 1):
            self.press(key)
            eventually(lambda count=count: len(names()) >= count, PATIENCE_S)
        self.finish()
        return names()[:-1]

    def faces(self, name="", grid=PAIR):
        """Waits until there is colour wherever a face belongs, and returns what is there."""
        return self.until(lambda pixels: faces_in(pixels, grid), name)

    def answer(self, key, name="", grid=PAIR):
        faces = self.faces(name, grid)
        self.press(key)
        self.until_gone(faces, grid)
        return faces

    def until_gone(self, faces, grid=PAIR):
        self.until(lambda pixels: not np.array_equal(faces_in(pixels, grid), faces))
