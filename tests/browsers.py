"""Real browsers that reach nothing but loopback, and a participant at one."""

import base64
import io
import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from websockets.sync.client import connect

from helpers import eventually

DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 664}, "device_scale_factor": 2, "is_mobile": True, "has_touch": True}
_OFFLINE_CHROMIUM = [
    "--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic",
    "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu",
]  # fmt: skip
_OFFLINE_FIREFOX = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
# The name of the screen that waits for the participant, if one does.
_SCREEN = """(() => {
    const sheet = document.querySelector("form.sheet"), stage = document.querySelector(".stage");
    if (sheet && !sheet.querySelector("button:disabled")) return sheet.dataset.name;
    if (stage && ["faces", "hidden"].includes(stage.dataset.phase)) return "trial " + stage.dataset.position;
    return "";
})()"""
_TWO_FRAMES = "new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(() => resolve(1))))"


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this test needs {names[0]}")
    return found


@contextmanager
def open_chromium(display=None):
    """Without a window, or filling the given X display."""
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        options = {"args": _OFFLINE_CHROMIUM}
        if display:
            window = ["--window-position=0,0", "--window-size=1280,800"]
            options = {
                "args": [*_OFFLINE_CHROMIUM, *window],
                "headless": False,
                "env": os.environ | {"DISPLAY": display},
            }
        yield playwright.chromium.launch(executable_path=path, **options)


class Tab:
    """What a participant sees. A subclass gives `evaluate`, `press`, `point` and `png`."""

    def screen(self):
        return self.evaluate(_SCREEN)

    def wait(self, name):
        """Until a screen whose name begins so is ready for input."""
        try:
            eventually(lambda: f"{self.screen()} ".startswith(f"{name} "))
        except AssertionError:
            raise AssertionError(f"waited for {name!r}, and saw {self.screen()!r}: {self.text()}") from None
        if name.startswith("trial"):
            self.evaluate(_TWO_FRAMES)  # presses count from the frame that shows the faces

    def text(self):
        return self.evaluate("document.querySelector('main').innerText")

    def boxes(self, selector):
        """Left, top, width and height, in CSS pixels."""
        found = f"[...document.querySelectorAll({selector!r})].map((one) => one.getBoundingClientRect())"
        return json.loads(self.evaluate(f"JSON.stringify({found}.map((box) => [box.x, box.y, box.width, box.height]))"))

    def hit(self, selector, index=0):
        """Clicks or taps."""
        self.evaluate(f"document.querySelectorAll({selector!r})[{index}].scrollIntoView({{block: 'nearest'}})")
        left, top, width, height = self.boxes(selector)[index]
        self.point(round(left + width / 2), round(top + height / 2))

    def carry_on(self, name, option=None, button=0):
        self.wait(name)
        if option is not None:
            self.hit("label", option)
        self.hit("button", button)

    def faces(self):
        """What the screen shows in each place, in reading order."""
        shot, scale = Image.open(io.BytesIO(self.png())).convert("RGB"), self.evaluate("devicePixelRatio")
        boxes = sorted(self.boxes("canvas"), key=lambda box: (box[1], box[0]))
        corners = scale * np.array([(left, top, left + width, top + height) for left, top, width, height in boxes])
        assert corners.min() >= 0 and (corners[:, 2:] <= shot.size).all()
        return [shot.crop(corner) for corner in corners.tolist()]


class ChromiumTab(Tab):
    def __init__(self, context, url):
        self.page, self.errors, self.requests = context.new_page(), [], []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", lambda line: self.errors.append(line.text) if line.type == "error" else None)
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(url)
        self.touch = self.evaluate("navigator.maxTouchPoints > 0")

    def evaluate(self, expression):
        return self.page.evaluate(expression)

    def press(self, key):
        self.page.keyboard.press(key)

    def point(self, x, y):
        if self.touch:
            self.page.touchscreen.tap(x, y)
        else:
            self.page.mouse.click(x, y)

    def png(self):
        return self.page.screenshot(caret="initial")


class FirefoxTab(Tab):
    """Speaks WebDriver BiDi to the system's Firefox, which Playwright cannot drive."""

    def __init__(self, socket):
        self._socket, self._number = socket, 0
        self._call("session.new", capabilities={})
        self._context = self._call("browsingContext.getTree")["contexts"][0]["context"]

    def go(self, url):
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, expression):
        target = {"context": self._context}
        return self._call("script.evaluate", expression=expression, target=target, awaitPromise=True)["result"].get(
            "value"
        )

    def press(self, key):
        value = {"ArrowLeft": "\ue012", "ArrowRight": "\ue014", "Enter": "\ue006", "Space": " "}.get(key, key)
        self._act("key", [{"type": "keyDown", "value": value}, {"type": "keyUp", "value": value}])

    def point(self, x, y):
        clicks = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._act("pointer", [{"type": "pointerMove", "x": x, "y": y}, *clicks])

    def png(self):
        return base64.b64decode(self._call("browsingContext.captureScreenshot", context=self._context)["data"])

    def _act(self, kind, actions):
        sources = [{"type": kind, "id": kind, "actions": actions}]
        self._call("input.performActions", context=self._context, actions=sources)

    def _call(self, method, **params):
        self._number += 1
        self._socket.send(json.dumps({"id": self._number, "method": method, "params": params}))
        while True:
            message = json.loads(self._socket.recv(timeout=120))
            if message.get("id") == self._number:
                assert message["type"] == "success", message
                return message["result"]


@contextmanager
def open_firefox(profile):
    path = program("firefox-esr", "firefox")
    profile.mkdir()
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in _OFFLINE_FIREFOX.items()]
    (profile / "user.js").write_text("\n".join(lines))
    command = [path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    environment = os.environ | {"HOME": str(profile), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    with (profile / "log").open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, env=environment)
    try:
        found = eventually(lambda: re.search(r"listening on (ws://\S+)", (profile / "log").read_text()), 120)
        with connect(f"{found[1]}/session", proxy=None, max_size=None, open_timeout=120) as socket:
            yield FirefoxTab(socket)
    finally:
        process.kill()
        process.wait()


def assert_shows(shown, painter, points):
    """Each place has the face that was stored for it, up to what JPEG and scaling change."""

    def small(image):
        return np.asarray(image.resize((32, 32), Image.Resampling.BOX), dtype=float)

    stored = [small(painter.face(point, shown[0].width)) for point in points]
    differences = np.array([[np.abs(small(face) - other).mean() for other in stored] for face in shown])
    assert differences.shape == (len(points), len(points))
    assert differences.diagonal().max() < 3 and (differences.argmin(axis=1) == range(len(points))).all(), differences
