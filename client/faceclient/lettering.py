"""Text as pictures. Pillow draws it, because PsychoPy's text wraps Japanese badly and hides a missing font."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from facecommon.errors import FacelabError

# Pillow looks for these in the system's font folders.
FONT_FILES = (
    "NotoSansCJK-Regular.ttc", "NotoSansCJKjp-Regular.otf", "NotoSansCJK-VF.ttc", "YuGothM.ttc", "meiryo.ttc",
    "msgothic.ttc", "ヒラギノ角ゴシック W3.ttc", "segoeui.ttf", "malgun.ttf", "msyh.ttc", "DejaVuSans.ttf",
    "LiberationSans-Regular.ttf", "Arial Unicode.ttf", "arial.ttf",
)  # fmt: skip
LINE_SPACING = 1.55

_WIDE = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
OPENING = "（「『【〈《［｛"
CLOSING = "、。，．・：；？！ー…）」』】〉》］｝ぁぃぅぇぉっゃゅょァィゥェォッャュョ々"
# A line may break after a word or a Japanese character, but not after an opening mark or before a closing one.
_UNBREAKABLE = re.compile(rf"[{OPENING}]*(?:[{_WIDE}]|[^\s{_WIDE}]+|\s)[{CLOSING}]* *")


def wrap(text: str, width: float, measure: Callable[[str], float]) -> list[str]:
    lines = []
    for paragraph in text.splitlines():
        line = ""
        for unit in _UNBREAKABLE.findall(paragraph):
            for piece in [unit] if measure(unit.rstrip()) <= width else unit:
                if line and measure((line + piece).rstrip()) > width:
                    lines.append(line.rstrip())
                    line = ""
                line += piece
        lines.append(line.rstrip())
    return lines


def _lacks(font: ImageFont.FreeTypeFont, characters: str) -> str:
    def shape(letter: str) -> bytes:
        image = Image.new("L", (48, 48))
        ImageDraw.Draw(image).text((8, 0), letter, 255, font)
        return image.tobytes()

    box = shape("\U0010fffd")
    return "".join(letter for letter in sorted(set(characters)) if not letter.isspace() and shape(letter) == box)


@cache
def find_font(characters: str) -> ImageFont.FreeTypeFont:
    """The first font that has every one of these characters."""
    fewest = characters
    for name in FONT_FILES:
        with suppress(OSError):
            font = ImageFont.truetype(name, 24)
            if not (missing := _lacks(font, characters)):
                return font
            fewest = min(fewest, missing, key=len)
    raise FacelabError(
        f"No font on this PC has all of the study's characters (missing: {fewest.strip()[:12]}). On Linux install "
        "fonts-noto-cjk; on Windows add the optional feature “Japanese Supplemental Fonts”; or change the text."
    )


def draw_text(
    text: str, font: ImageFont.FreeTypeFont, size: int, box: tuple[int, int], colour: str, background: str
) -> Image.Image:
    """Centred lines, in smaller letters than `size` only if they would not fit the box."""
    for letters in range(size, 7, -1):
        sized = font.font_variant(size=letters)
        lines, step = wrap(text, box[0], sized.getlength), round(letters * LINE_SPACING)
        if len(lines) * step <= box[1]:
            break
    # Even sides keep a centred picture on whole pixels.
    width = 2 * (int(max(map(sized.getlength, lines), default=0)) // 2 + letters // 4)
    image = Image.new("RGB", (width, 2 * (len(lines) * step // 2 + 1)), background)
    for row, line in enumerate(lines):
        ImageDraw.Draw(image).text((width // 2, row * step + step // 2), line, colour, sized, anchor="mm")
    return image
