"""The server's key and the booths that it admits. They belong to the machine, not to a study."""

import json
from pathlib import Path

import zmq
from filelock import FileLock
from pydantic import BaseModel, ValidationError
from zmq.utils import z85

from facecommon.errors import FacelabError
from facecommon.files import write_whole
from facecommon.keys import BoothKey, Key, local_key_path
from facecommon.names import checked, folded
from faceserver.serving.principal import Principal

LOCAL = "local"


class _ServerKeys(BaseModel, defer_build=True):
    public_key: Key
    secret_key: Key


class _BoothFile(BaseModel, defer_build=True):
    name: str


def _new_key_pair() -> dict[str, str]:
    public, secret = zmq.curve_keypair()
    return {"public_key": z85.decode(public).hex(), "secret_key": z85.decode(secret).hex()}


class Booths:
    """One small file per booth, read on every message, so that revoking takes effect at once."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder or local_key_path().parent
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        self._damaged: set[str] = set()  # each is logged once
        self._lock = FileLock(self._folder / ".lock")
        self.local_key_path = self._folder / local_key_path().name
        with self._lock:
            self.public_key, self.secret_key = self._server_keys()
            if not self._local_key_works():
                self._enrol(LOCAL, self.local_key_path)

    def _server_keys(self) -> tuple[str, str]:
        path = self._folder / "server.key"
        if not path.exists():
            write_whole(path, json.dumps({"format": 1} | _new_key_pair()).encode(), private=True)
        try:
            keys = _ServerKeys.model_validate_json(path.read_bytes())
        except ValidationError:
            raise FacelabError(
                f"{path} is damaged. Restore it from a backup, or delete {self._folder} and enrol each booth again."
            ) from None
        return keys.public_key, keys.secret_key

    def _local_key_works(self) -> bool:
        try:
            key = BoothKey.read(self.local_key_path)
        except FacelabError, FileNotFoundError:
            return False
        return key.server_key == self.public_key and self.find(key.public_key) is not None

    def _path(self, key: str) -> Path:
        return self._folder / "booths" / f"{key}.json"

    def _enrol(self, name: str, out: Path) -> None:
        key = BoothKey.model_validate({"name": name, "server_key": self.public_key} | _new_key_pair())
        key.write(out)
        write_whole(self._path(key.public_key), json.dumps({"name": name}).encode())

    def find(self, key: str) -> Principal | None:
        """A booth whose file cannot be read is not enrolled."""
        path = self._path(key)
        try:
            return Principal(_BoothFile.model_validate_json(path.read_bytes()).name, key)
        except FileNotFoundError:
            return None
        except OSError, ValidationError:
            if key not in self._damaged:
                self._damaged.add(key)
                import structlog  # late, since `status` lists booths and should start quickly

                structlog.get_logger().warning(
                    "a booth's file cannot be read; delete it, and add that booth again", file=str(path)
                )
            return None

    def admits(self, booth: Principal) -> bool:
        return self.find(booth.key) is not None

    def enrolled(self) -> list[Principal]:
        booths = (self.find(path.stem) for path in self._folder.glob("booths/*.json"))
        return sorted((booth for booth in booths if booth and booth.name != LOCAL), key=lambda booth: booth.name)

    def add(self, name: str, out: Path) -> None:
        """The booth's secret goes to `out` only; the server keeps no copy."""
        name = checked(name, "booth name")
        with self._lock:
            if folded(name) in (LOCAL, *(folded(booth.name) for booth in self.enrolled())):
                raise FacelabError(f"The booth name {name} is taken. Choose another, or revoke that booth first.")
            if out.exists():
                raise FacelabError(f"{out} already exists. Choose another file with --out.")
            self._enrol(name, out)

    def revoke(self, name: str) -> None:
        matches = [booth for booth in self.enrolled() if folded(booth.name) == folded(name)]
        if not matches:
            raise FacelabError(f"No booth is named {name}. See `faceserver booth list`.")
        self._path(matches[0].key).unlink()
