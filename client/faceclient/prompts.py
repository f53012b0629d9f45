"""Screens that wait for a person. Escape asks before it quits, on every one of them."""

from collections.abc import Collection

from faceclient.keyboard import BACKSPACE, ENTER, Keyboard, Press, now
from faceclient.screen import Screen
from facecommon.names import MAX_LENGTH

REDRAW_S = 0.5  # a window that was covered must not stay blank


class Quit(Exception):
    """The operator confirmed leaving the program."""


class Prompts:
    def __init__(self, screen: Screen, keyboard: Keyboard, texts: dict[str, str]) -> None:
        self._screen, self._keyboard, self._texts = screen, keyboard, texts

    def press(self, keys: Collection[str], since: float, until: float) -> Press | None:
        """The first of these keys to go down after `since`, or None once `until` has passed."""
        while True:
            over = now() >= until
            for press in self._keyboard.poll():
                if press.key in keys and press.time > since:
                    return press
            if over:
                return None

    def choose(self, text: str, hint: str, keys: Collection[str], *, seconds: float = float("inf")) -> str | None:
        since = self._screen.page(text, hint)
        end = since + seconds
        while now() < end:
            press = self.press({*keys, "escape"}, since, min(end, now() + REDRAW_S))
            if press and press.key in keys:
                return press.key
            if press:
                self.confirm_quit()
            self._screen.page(text, hint)
        return None

    def confirm_quit(self) -> None:
        if self.choose(self._texts["quit"], self._texts["quit_hint"], ("y", "n", "escape")) == "y":
            raise Quit

    def escaped(self) -> bool:
        """One poll, for use while waiting for something else. True if Escape was pressed and then taken back."""
        if not any(press.key == "escape" for press in self._keyboard.poll()):
            return False
        self.confirm_quit()
        return True

    def line(self, label: str, hint: str) -> str:
        text = ""
        self._keyboard.poll()
        self._keyboard.typed()
        while True:
            shown = self._screen.page(f"{label}\n\n{text}_", hint)
            while not (typed := self._keyboard.typed()) and now() < shown + REDRAW_S:
                if self.escaped():
                    self._keyboard.poll()
                    self._keyboard.typed()  # the N of "carry on"
                    break
            for letter in typed:
                if letter == ENTER and text.strip():
                    return text
                if letter == BACKSPACE:
                    text = text[:-1]
                elif letter.isprintable() and len(text) < MAX_LENGTH:
                    text += letter
