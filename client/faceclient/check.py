"""The morning test: `faceclient --check`."""

import statistics
import time
from collections.abc import Callable
from contextlib import closing
from importlib.metadata import version

from faceclient.display import load_psychopy
from faceclient.lettering import find_font
from faceclient.session import Booth, decode
from facecommon import messages as m
from facecommon.errors import FacelabError

BOOTHS = 6  # that may want a pair at the same moment
SAMPLE_PATIENCE_S = 60.0


def check(booth: Booth, *, screen_number: int) -> None:
    """Prints a line for each test, and raises if any failed. A booth that got this far has a server and a key."""
    welcome, failed = booth.welcome, []
    show = welcome.presentation

    def test(name: str, run: Callable[[], str]) -> bool:
        try:
            print(f"ok    {name:9}{run()}", flush=True)
        except FacelabError as error:
            print(f"FAIL  {name:9}{error}", flush=True)
            failed.append(name)
        return name not in failed

    test("server", lambda: f"running the study {welcome.name}")
    test("key", lambda: f"enrolled as {welcome.booth}")
    test("version", lambda: _version(welcome))
    test("network", lambda: _network(booth))
    fonts = test("fonts", lambda: f"{find_font(show.characters).getname()[0]} has every character of the study")
    if test("display", _display):
        fits = test("fit", lambda: _fit(show, screen_number))
        if test("keyboard", lambda: _keyboard(show)) and fits and fonts:
            test("window", lambda: _window(show, screen_number))
    if failed:
        raise FacelabError(f"This booth is not ready: {', '.join(failed)}.")
    print("This booth is ready.")


def _version(welcome: m.Welcome) -> str:
    if (own := version("facelab")) != welcome.facelab_version:
        raise FacelabError(
            f"This booth has facelab {own} and the server {welcome.facelab_version}. Install the same on both."
        )
    return f"facelab {own}, as on the server"


def _network(booth: Booth) -> str:
    transfers = []
    for _ in range(5):  # the median leaves out the first, which the server may have to draw
        start = time.perf_counter()
        images = booth.ask(m.Sample(), m.Done, SAMPLE_PATIENCE_S)[1]
        transfers.append(time.perf_counter() - start)
    transfer, start = statistics.median(transfers), time.perf_counter()
    for image in images:
        decode(image)
    decoding = time.perf_counter() - start
    result = (
        f"a full-size pair ({sum(map(len, images)) / 1e6:.2f} MB) arrives in {transfer * 1e3:.0f} ms "
        f"and is decoded in {decoding * 1e3:.0f} ms"
    )
    if BOOTHS * transfer + decoding > max(booth.welcome.presentation.fixation_s, 0.25):
        raise FacelabError(
            f"{result}, so {BOOTHS} booths at once would wait beyond the fixation. "
            'Use a gigabit cable, or set display.format = "jpeg" in study.toml.'
        )
    return result


def _display() -> str:
    load_psychopy()
    return "PsychoPy loads"


def _fit(show: m.Presentation, number: int) -> str:
    from faceclient.screen import check_fit, screen_size

    width, height = screen_size(number)
    check_fit(show, (width, height))
    return f"two faces of {show.size_px} px fit unscaled on {width}×{height}"


def _keyboard(show: m.Presentation) -> str:
    from faceclient.keyboard import open_device

    return f"{open_device().getBackend()} backend; the keys are {show.keys['left']} and {show.keys['right']}"


def _window(show: m.Presentation, number: int) -> str:
    from faceclient.screen import Screen

    with closing(Screen(show, windowed=False, number=number)) as screen:
        return f"opens full screen at {screen.refresh_hz:.0f} Hz"
