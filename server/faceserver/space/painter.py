"""Points of a face space as pictures. Booths, reports and exports all draw through here."""

import io
import struct
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from isal import isal_zlib
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from faceserver.space.facespace import FaceSpace

if TYPE_CHECKING:
    from faceserver.stylegan import Generator

Pixels = NDArray[np.uint8]  # (height, width, 3)

THUMBNAIL_PX = 8
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
PNG_RGB, PNG_FILTER_UP = 2, 2
PNG_WINDOW_BITS = 9  # a photograph repeats nothing from afar, so a short search is both faster and smaller


@dataclass(frozen=True)
class Painter:
    generator: Generator
    space: FaceSpace

    def pixels(self, point: ArrayLike, size: int | None = None) -> Pixels:
        faces = self.generator.render(self.space.code(point)[None], size)
        return np.asarray(faces[0])

    def face(self, point: ArrayLike, size: int | None = None) -> Image.Image:
        return Image.fromarray(self.pixels(point, size))


def thumbnail(face: Image.Image | Pixels) -> bytes:
    """The mean colours of an 8×8 grid: enough to tell later whether a redrawn face is the one that was shown."""
    pixels = np.asarray(face)
    size = len(pixels)
    edges = (np.arange(THUMBNAIL_PX + 1) * size + THUMBNAIL_PX // 2) // THUMBNAIL_PX
    bands = np.stack([band.sum(axis=0, dtype=np.uint32) for band in np.split(pixels, edges[1:-1])])
    sums = np.add.reduceat(bands, edges[:-1], axis=1)
    areas = np.outer(np.diff(edges), np.diff(edges))
    return bytes((sums / areas[:, :, None] + 0.5).astype(np.uint8))


def encode(image: Image.Image | Pixels, form: Literal["lossless", "jpeg", "png"]) -> bytes:
    """`lossless` is a PNG too: one that is quick to make, for booths. `png` is smaller, for files."""
    if form == "lossless":
        return _quick_png(np.asarray(image))
    if not isinstance(image, Image.Image):
        image = Image.fromarray(image)
    buffer = io.BytesIO()
    if form == "jpeg":
        image.save(buffer, "JPEG", quality=95, subsampling=0)
    else:
        image.save(buffer, "PNG", compress_level=2)
    return buffer.getvalue()


def small_jpeg(face: Image.Image | Pixels, quality: int) -> bytes:
    """With colour at half the resolution, for the internet."""
    buffer = io.BytesIO()
    Image.fromarray(np.asarray(face)).save(buffer, "JPEG", quality=quality, subsampling="4:2:0")
    return buffer.getvalue()


def _quick_png(pixels: Pixels) -> bytes:
    """Each row less the one above, deflated by ISA-L. Pillow offers neither, and takes several times as long."""
    height, width, _ = pixels.shape
    rows = pixels.reshape(height, 3 * width)
    lines = np.empty((height, 1 + 3 * width), np.uint8)
    lines[:, 0] = PNG_FILTER_UP
    lines[0, 1:] = rows[0]
    np.subtract(rows[1:], rows[:-1], out=lines[1:, 1:])
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", width, height, 8, PNG_RGB, 0, 0, 0),
        b"IDAT": isal_zlib.compress(lines.data.cast("B"), level=1, wbits=PNG_WINDOW_BITS),
        b"IEND": b"",
    }
    parts = [PNG_SIGNATURE]
    for name, content in chunks.items():
        checksum = isal_zlib.crc32(content, isal_zlib.crc32(name))
        parts += [struct.pack(">I", len(content)), name, content, struct.pack(">I", checksum)]
    return b"".join(parts)
