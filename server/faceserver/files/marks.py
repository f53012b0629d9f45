"""The hidden file in an output folder that says which files there are facelab's."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PurePosixPath, PureWindowsPath

from facecommon.files import write_whole
from facecommon.names import as_file_name


@dataclass(frozen=True)
class Mark:
    kind: str  # "report", "export", ...
    files: dict[str, list[str]] = field(default_factory=dict)  # SHA-256 by name; two while a file is being replaced
    studies: list[str] = field(default_factory=list)  # their ids; none for outputs that hold nobody's answers
    pilot: bool = False
    personal: bool = False  # whether its files were made owner-only

    def present(self, folder: Path) -> list[str]:
        return [name for name in self.files if occupied(folder / name)]

    def changed(self, folder: Path) -> list[str]:
        """Files that are there, but no longer as facelab wrote them."""
        return [name for name in self.present(folder) if not self.is_intact(folder, name)]

    def is_intact(self, folder: Path, name: str) -> bool:
        path = folder / name
        return path.is_file() and not path.is_symlink() and digest(path) in self.files[name]

    def write(self, path: Path, *, private: bool) -> None:
        write_whole(path, json.dumps(asdict(self), indent=1).encode(), private=private)


def mark_path(folder: Path, kind: str) -> Path:
    return folder / f".facelab-{kind.replace(' ', '-')}.json"


def read_mark(path: Path) -> Mark | None:
    """A damaged mark proves nothing, so the files beside it count as the user's."""
    try:
        mark = Mark(**json.loads(path.read_bytes()))
        mark = replace(mark, files={as_file_name(name): digests for name, digests in mark.files.items()})
        return mark if all(map(is_inside, mark.files.keys())) else None
    except FileNotFoundError, NotADirectoryError, ValueError, TypeError, AttributeError:
        return None


def marks_in(folder: Path) -> list[Mark]:
    marks = map(read_mark, sorted(folder.glob(".facelab-*.json")))
    return [mark for mark in marks if mark]


def is_inside(name: str) -> bool:
    """Whether a name stays within its folder on any system."""
    paths = PurePosixPath(name), PureWindowsPath(name)
    return all(path.parts and not path.anchor and ".." not in path.parts for path in paths)


def occupied(path: Path) -> bool:
    return path.exists() or path.is_symlink()


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_under(folder: Path) -> list[str]:
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in paths)
