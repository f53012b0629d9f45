"""Tests of the way to the server."""

import statistics
import time
from collections.abc import Callable

from faceclient.images import decode
from faceclient.session import Booth
from facecommon import __version__
from facecommon import messages as m
from facecommon.errors import FacelabError

BOOTHS = 6  # that may want faces at the same moment
SAMPLE_PATIENCE_S = 60.0
SHORTEST_LIMIT_S = 0.25
TRIES = 5


def same_version(welcome: m.Welcome) -> str:
    if __version__ != welcome.facelab_version:
        raise FacelabError(
            f"This booth has facelab {__version__} and the server {welcome.facelab_version}. Install the same on both."
        )
    return f"facelab {__version__}, as on the server"


def fast_enough(booth: Booth) -> str:
    def fetch() -> list[bytes]:
        return booth.ask(m.Sample(), m.Done, SAMPLE_PATIENCE_S)[1]

    images = fetch()
    transfer_s = _usual_seconds(fetch)
    decoding_s = _usual_seconds(lambda: [decode(image) for image in images])
    result = (
        f"a trial's faces ({sum(map(len, images)) / 1e6:.2f} MB) arrive in {transfer_s * 1e3:.0f} ms "
        f"and are decoded in {decoding_s * 1e3:.0f} ms"
    )
    if BOOTHS * transfer_s + decoding_s > max(booth.welcome.presentation.fixation_s, SHORTEST_LIMIT_S):
        raise FacelabError(
            f"{result}, so {BOOTHS} booths at once would wait beyond the fixation. "
            'Use a gigabit cable, or set display.format = "jpeg" in study.toml.'
        )
    return result


def _usual_seconds(action: Callable[[], object]) -> float:
    """The median leaves out what only the first time costs, such as loading a decoder."""
    durations = []
    for _ in range(TRIES):
        start = time.perf_counter()
        action()
        durations.append(time.perf_counter() - start)
    return statistics.median(durations)
