"""Errors whose message is meant for the user, and how commands show them."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class FacelabError(Exception):
    """Something that the user can mend. The message names the cause and what to do."""


@contextmanager
def plain_errors(*also: type[Exception]) -> Iterator[None]:
    """Ends a command with one message and a non-zero status instead of a traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a Japanese ID must not crash a non-UTF-8 console
    expected: tuple[type[Exception], ...] = (FacelabError, OSError, *also)
    try:
        yield
    except expected as error:
        sys.exit(f"Error: {error}")
