"""The key file that lets a booth and a server recognise each other."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from facecommon.errors import FacelabError
from facecommon.files import home, write_whole

Key = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]  # a CURVE key, in hexadecimal


class BoothKey(BaseModel):
    format: Literal[1] = 1
    name: str
    public_key: Key
    secret_key: Key = Field(repr=False)
    server_key: Key

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_text("utf-8-sig"))
        except (ValidationError, UnicodeError):
            raise FacelabError(f"{path} is not a booth key file. Make one with `faceserver booth add NAME`.") from None

    def write(self, path: Path) -> None:
        write_whole(path, self.model_dump_json(indent=2).encode() + b"\n", private=True)


def enrolled_key_path() -> Path:
    return home() / "booth.key"


def local_key_path() -> Path:
    """Written by the server, so that its own user needs no enrolling."""
    return home() / "server" / "local.key"
