"""A study's folder and the files in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import filelock

from facecommon.errors import FacelabError
from facecommon.names import as_text
from faceserver.settings.schema import Settings
from faceserver.settings.studyfile import read_settings
from faceserver.space.facespace import FaceSpace
from faceserver.storage.database import open_store, read_store
from faceserver.storage.store import Store
from faceserver.study.generators import DEMO_GENERATOR, locate_generator
from faceserver.study.roster import Roster, find_roster, read_roster, without_id


class Study:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings_path = folder / "study.toml"
        self.space_path = folder / "space.safetensors"
        self.store_path = folder / "study.sqlite"
        self._lock_path = folder / ".server.lock"
        self.report_folder = folder / "report"
        self.pilot_report_folder = folder / "report-pilot"
        self.review_folder = folder / "space-review"
        self.donors_folder = folder / "donors"

    @classmethod
    def open(cls, folder: Path) -> Study:
        study = cls(folder)
        if not study.settings_path.is_file():
            raise FacelabError(
                f"There is no study.toml in {folder.resolve()}. Make a study with `faceserver init DIR`."
            )
        return study

    @cached_property
    def settings(self) -> Settings:
        return read_settings(self.settings_path)

    @cached_property
    def space(self) -> FaceSpace:
        return FaceSpace.read(self.space_path)

    @cached_property
    def generator_file(self) -> tuple[Path, str]:
        return locate_generator(self.settings.generator, self.folder)

    @property
    def name(self) -> str:
        return self.settings.name or as_text(self.folder.resolve().name)

    @property
    def pilots_only(self) -> str | None:
        """Why this study takes no real sessions yet, if it does not."""
        if (
            self.space.source != "sample"
            or self.settings.allow_sampled_space
            or self.generator_file[0] == DEMO_GENERATOR
        ):
            return None
        return (
            "This face space was sampled from the generator and may show people of any age, children included, so it "
            "serves pilot sessions only (faceclient --pilot). Build a space from your own photos, or look at "
            "space-review/index.html, set allow_sampled_space = true in study.toml and restart the server."
        )

    def roster(self) -> Roster | None:
        """Read anew each time, so that a late sign-up needs no restart."""
        path = find_roster(self.folder)
        return read_roster(path) if path else None

    def store(self) -> Store:
        """For writing. A study of an earlier format is upgraded, unless a server is running on it."""
        return open_store(self.store_path, self._listing, self.exclusive)

    def snapshot(self) -> Store:
        """For reading: it changes nothing on disk."""
        return read_store(self.store_path, self._listing)

    def _listing(self) -> dict[str, dict[str, str]]:
        return {key: without_id(row) for key, row in (self.roster() or {}).items()}

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Held by the one server of this study, and while its face space or its database's format is being replaced."""
        try:
            self._server_lock.acquire(timeout=0.5)  # `status` holds it for an instant
        except filelock.Timeout:
            raise FacelabError(
                f"Another faceserver is already running on {self.folder.resolve()}. Stop it first."
            ) from None
        try:
            yield
        finally:
            self._server_lock.release()

    @property
    def is_served(self) -> bool | None:
        """None where the lock cannot be tried, as on a read-only disk."""
        if not self._lock_path.exists():
            return False
        try:
            with filelock.FileLock(self._lock_path, timeout=0):
                return False
        except filelock.Timeout:
            return True
        except OSError:
            return None

    @cached_property
    def _server_lock(self) -> filelock.BaseFileLock:
        return filelock.FileLock(self._lock_path, thread_local=False)
