"""Points of a face space as pictures. Booths, reports and exports all draw through here."""

import io
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from numpy.typing import ArrayLike
from PIL import Image

from faceserver.space.facespace import FaceSpace

if TYPE_CHECKING:
    from faceserver.stylegan import Generator

THUMBNAIL_PX = 8


@dataclass(frozen=True)
class Painter:
    generator: "Generator"
    space: FaceSpace

    def face(self, point: ArrayLike, size: int | None = None) -> Image.Image:
        image = Image.fromarray(self.generator.render(self.space.code(point)[None])[0])
        return image.resize((size, size), Image.Resampling.LANCZOS) if size else image


def thumbnail(image: Image.Image) -> bytes:
    """Enough to tell later whether a redrawn face is the one that was shown."""
    return image.resize((THUMBNAIL_PX, THUMBNAIL_PX), Image.Resampling.BOX).tobytes()


def encode(image: Image.Image, form: Literal["lossless", "jpeg", "png"]) -> bytes:
    buffer = io.BytesIO()
    if form == "jpeg":
        image.save(buffer, "JPEG", quality=95, subsampling=0)
    elif form == "png":
        image.save(buffer, "PNG", compress_level=2)
    else:
        image.save(buffer, "WEBP", lossless=True, method=0, quality=0)
    return buffer.getvalue()
