"""What requests and replies share."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

MAX_TEXT_LETTERS = 200

PageValue = int | float | Annotated[str, Field(max_length=MAX_TEXT_LETTERS)] | None


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)
