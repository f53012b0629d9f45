"""Where weights come from. Nothing here imports torch."""

import hashlib
from pathlib import Path


class CheckpointError(ValueError):
    """A generator cannot be had or used; the message says why."""


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
