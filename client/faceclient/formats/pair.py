"""Two faces, and a key for each."""

from faceclient.artist import Picture
from faceclient.formats.base import Target, View


class PairView(View):
    def targets(self, picks: list[int]) -> list[Target]:
        if picks:
            return []
        return [Target(number=place, keys=(key,)) for place, key in enumerate(self.keys)]

    def surroundings(self, picks: list[int]) -> list[Picture]:
        return [self.artist.question(self.trial.question, self.grid)]
