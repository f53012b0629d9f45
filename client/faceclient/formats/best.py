"""Three to six faces, of which one is picked by its number or a click."""

from faceclient.artist import Picture
from faceclient.formats.base import Target, View, with_keypad
from facecommon.geometry import Rectangle
from facecommon.keycaps import keycap

KEY_WIDTH_PX, KEY_HEIGHT_PX = 48, 34
KEY_BELOW_FACE_PX = 3  # nearer to its own face than to the one in the next row


class BestView(View):
    def targets(self, picks: list[int]) -> list[Target]:
        if picks:
            return []
        return self._all_faces()

    def surroundings(self, picks: list[int]) -> list[Picture]:
        return [self.artist.question(self.trial.question, self.grid), *self._places(chosen=None)]

    def _all_faces(self) -> list[Target]:
        return [
            Target(number=place, keys=with_keypad(key), boxes=(face, _key_box(face)))
            for place, (key, face) in enumerate(zip(self.keys, self.grid.places(), strict=True))
        ]

    def _places(self, chosen: int | None) -> list[Picture]:
        """The outlines lie under the faces, and show where to click once a timed exposure is over."""
        faces = self.grid.places()
        outlines = [self.artist.outline(face, bold=place == chosen) for place, face in enumerate(faces)]
        keys = [
            self.artist.button(keycap(key), _key_box(face), chosen=place == chosen)
            for place, (key, face) in enumerate(zip(self.keys, faces, strict=True))
        ]
        return outlines + keys


def _key_box(face: Rectangle) -> Rectangle:
    left, bottom = face.middle[0] - KEY_WIDTH_PX // 2, face.bottom - KEY_BELOW_FACE_PX - KEY_HEIGHT_PX
    return Rectangle(left=left, bottom=bottom, width=KEY_WIDTH_PX, height=KEY_HEIGHT_PX)
