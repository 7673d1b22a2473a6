"""The part of a speaker's speech that their models are built from."""

import heapq
import zlib
from collections.abc import Iterable, Sequence

from speakerid._support.arrays import Floats
from speakerid._support.packing import pack
from speakerid.audio.lossless import read_flac
from speakerid.audio.pieces import pieces
from speakerid.classifiers.base import Classifier
from speakerid.features.speech import Speech
from speakerid.features.windows import speech_windows
from speakerid.settings import MODELLED_SPEECH_SECONDS

MOST_PIECES = 400
WIDEBAND_SECONDS = 5.0


def is_telephone_only(speech_seconds: float, wideband_seconds: float) -> bool:
    """Whether a speaker has too little full-band speech to be compared in the full band."""
    return wideband_seconds < min(WIDEBAND_SECONDS, speech_seconds / 2)


class Reservoir:
    """Keeps at most ten minutes of speech, chosen and ordered by checksum: evenly, and whatever the order given."""

    def __init__(self) -> None:
        self._heap: list[tuple[int, int, list[Speech]]] = []
        self._seconds = 0.0
        self._offered = 0

    def hear(self, piece: Floats) -> list[Speech]:
        """Offer a piece of audio, and get the speech that was found in it."""
        windows = speech_windows(piece)
        self._offer(zlib.crc32(piece.data), windows)
        return windows

    def hear_stored(self, flacs: Iterable[bytes]) -> None:
        for flac in flacs:
            for piece in pieces(read_flac(flac)):
                self.hear(piece)

    def take_over(self, other: "Reservoir") -> None:
        for rank, _, windows in other._heap:
            self._offer(rank, windows)

    def windows(self) -> list[Speech]:
        return [window for _, _, windows in sorted(self._heap) for window in windows]

    def summarize(self, classifiers: Sequence[Classifier]) -> list[bytes]:
        """Each classifier's summary, packed. There must be some speech."""
        everything = self.windows()
        wideband = [window for window in everything if not window.narrowband] or everything
        return [pack(method.summarize(everything if method.band.narrowband else wideband)) for method in classifiers]

    def _offer(self, rank: int, windows: list[Speech]) -> None:
        if not windows:
            return
        self._offered += 1
        heapq.heappush(self._heap, (rank, self._offered, windows))
        self._seconds += seconds_of(windows)
        while len(self._heap) > MOST_PIECES or self._seconds - seconds_of(self._heap[0][2]) >= MODELLED_SPEECH_SECONDS:
            self._seconds -= seconds_of(heapq.heappop(self._heap)[2])


def seconds_of(windows: Iterable[Speech]) -> float:
    return sum(window.seconds for window in windows)
