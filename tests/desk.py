"""A virtual screen with a real keyboard, and the real `faceclient` on it."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import ImageGrab

from helpers import eventually


class Desk:
    def __init__(self, home, size="1280x800"):
        read, write = os.pipe()
        command = ["Xvfb", "-displayfd", str(write), "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset"]
        self.xvfb = subprocess.Popen(command, pass_fds=[write], stderr=subprocess.DEVNULL)
        os.close(write)
        with os.fdopen(read) as pipe:
            self.display = ":" + pipe.readline().strip()
        self.env = os.environ | {"DISPLAY": self.display, "HOME": str(home)}
        self.client, self.log = None, Path(home) / "client.log"

    def close(self):
        if self.client:
            self.client.kill()
            self.client.wait()
        self.xvfb.terminate()
        self.xvfb.wait()

    def start(self, *arguments, module="faceclient", **env):
        with self.log.open("wb") as log:
            command = [sys.executable, "-m", module, *map(str, arguments)]
            self.client = subprocess.Popen(command, env=self.env | env, stdout=log, stderr=log)

    def finish(self):
        status, output = self.client.wait(90), self.log.read_text("utf-8", "replace")
        assert "Traceback" not in output, output
        return status, output

    def xdotool(self, *arguments):
        subprocess.run(["xdotool", *arguments], env=self.env | {"LC_ALL": "C.UTF-8"}, check=True)

    def screen(self):
        assert self.client.poll() is None, self.log.read_text("utf-8", "replace")
        return np.array(ImageGrab.grab(xdisplay=self.display))

    def faces(self, size=128, gap=80):
        """What is where the two faces belong, or None while they are not shown."""
        pixels = self.screen()
        y, x = pixels.shape[0] // 2 - size // 2, pixels.shape[1] // 2
        found = [pixels[y : y + size, left : left + size] for left in (x - gap // 2 - size, x + gap // 2)]
        return found if all(np.ptp(face.astype(int), axis=2).max() > 30 for face in found) else None

    def page(self, name="", other_than=None):
        """Waits for a screen of text. SCREENSHOTS names a folder in which to keep pictures of them."""

        def text():
            pixels = self.screen()
            lettered = np.ptp(pixels, axis=2).max() == 0 and (pixels[:, :, 0] > 240).sum() > 400
            return [pixels] if lettered and not np.array_equal(pixels, other_than) else None

        pixels = eventually(text, 60)[0]
        time.sleep(0.05)
        self.keep(name)
        return pixels

    def keep(self, name):
        if name and (folder := os.environ.get("SCREENSHOTS")):
            ImageGrab.grab(xdisplay=self.display).save(Path(folder) / f"{name}.png")

    def answer(self, key, name=""):
        faces = eventually(self.faces)
        self.keep(name)
        self.xdotool("key", "--delay", "0", key)
        eventually(lambda: not np.array_equal(self.faces(), faces))
        return faces
