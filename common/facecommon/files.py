"""Where facelab keeps its own files, and how it writes them."""

import os
import secrets
from pathlib import Path

import platformdirs


def home() -> Path:
    """Holds keys."""
    return Path(os.environ.get("FACELAB_HOME") or platformdirs.user_data_path("facelab", appauthor=False))


def cache() -> Path:
    """Holds downloaded weights."""
    return home() / "cache" if os.environ.get("FACELAB_HOME") else platformdirs.user_cache_path("facelab", False)


def write_whole(path: Path, content: bytes, *, private: bool = False) -> None:
    """Writes by rename, so that a crash leaves the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        partial.touch(0o600 if private else 0o666)
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
