"""Between messages and what travels: a booth's msgpack frames, and the fields of a browser's JSON."""

from typing import Annotated, Any, TypeVar

import msgpack
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from facecommon.messages import BoothRequest, BrowserRequest, Refused, Reply, Request

VERSION = 2
DEFAULT_PORT = 5555
MAX_REQUEST_BYTES = 4096

_BY_TYPE = Field(discriminator="type")
_ON_FIRST_USE = ConfigDict(defer_build=True)  # most commands never parse a message
BOOTH_REQUESTS: TypeAdapter[Request] = TypeAdapter(Annotated[BoothRequest, _BY_TYPE], config=_ON_FIRST_USE)
BROWSER_REQUESTS: TypeAdapter[Request] = TypeAdapter(Annotated[BrowserRequest, _BY_TYPE], config=_ON_FIRST_USE)
REPLIES: TypeAdapter[Reply] = TypeAdapter(Annotated[Reply, _BY_TYPE], config=_ON_FIRST_USE)
Parsed = TypeVar("Parsed")


def encode(request_id: int, message: Request | Reply) -> bytes:
    return bytes(msgpack.packb({"v": VERSION, "id": request_id, **message.model_dump()}))


def unwrap(frame: bytes) -> tuple[int, dict[str, Any]]:
    """The request id and the rest. This envelope never changes, so even a version mismatch can be answered."""
    try:
        fields = msgpack.unpackb(frame)
    except ValueError:
        fields = None
    if not isinstance(fields, dict) or type(fields.get("id")) is not int:
        raise Refused("malformed", "A message must be a msgpack map with an integer `id`.")
    return fields.pop("id"), fields


def parse(fields: dict[str, Any], schema: TypeAdapter[Parsed]) -> Parsed:
    """The rest of a frame, which names its version."""
    version = fields.pop("v", None)
    if version != VERSION:
        raise Refused(
            "wrong_version",
            f"The booth and the server speak different versions of the wire protocol ({version!r:.20} and {VERSION}). "
            "Install the same facelab on both.",
        )
    return validate(fields, schema)


def validate(fields: dict[str, Any], schema: TypeAdapter[Parsed]) -> Parsed:
    try:
        return schema.validate_python(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise Refused("malformed", f"Bad message: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
