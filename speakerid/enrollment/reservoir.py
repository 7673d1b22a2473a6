"""The part of a speaker's speech that their models are built from."""

import heapq
import zlib
from collections.abc import Iterable

from speakerid._support.arrays import Floats
from speakerid.audio.lossless import read_flac
from speakerid.audio.pieces import pieces
from speakerid.features.speech import Speech, extract_speech
from speakerid.features.windows import Extract, speech_windows
from speakerid.settings import MODELLED_SPEECH_SECONDS

MOST_PIECES = 400


class Reservoir:
    """Keeps at most ten minutes of speech, chosen and ordered by checksum: evenly, and whatever the order given.

    `speech_seconds` and `wideband_seconds` count all the speech that was added, kept or not.
    """

    def __init__(self, blocks: Iterable[Floats] = ()) -> None:
        """Starts with one recording's blocks of 16 kHz samples."""
        self.speech_seconds = self.wideband_seconds = 0.0
        self._heap: list[tuple[int, int, list[Speech]]] = []
        self._kept_seconds = 0.0
        self._offered = 0
        for piece in pieces(blocks):
            self.add(piece)

    @classmethod
    def of_stored(cls, flacs: Iterable[bytes], extract: Extract = extract_speech) -> "Reservoir":
        reservoir = cls()
        for flac in flacs:
            for piece in pieces(read_flac(flac)):
                reservoir.add(piece, extract)
        return reservoir

    def add(self, piece: Floats, extract: Extract = extract_speech) -> None:
        windows = speech_windows(piece, extract)
        self.speech_seconds += seconds_of(windows)
        self.wideband_seconds += seconds_of(window for window in windows if not window.narrowband)
        self._offer(zlib.crc32(piece.data), windows)

    def merge(self, other: "Reservoir") -> None:
        self.speech_seconds += other.speech_seconds
        self.wideband_seconds += other.wideband_seconds
        for rank, _, windows in other._heap:
            self._offer(rank, windows)

    def windows(self) -> list[Speech]:
        return [window for _, _, windows in sorted(self._heap) for window in windows]

    def _offer(self, rank: int, windows: list[Speech]) -> None:
        if not windows:
            return
        self._offered += 1
        heap = self._heap
        heapq.heappush(heap, (rank, self._offered, windows))
        self._kept_seconds += seconds_of(windows)
        while len(heap) > MOST_PIECES or self._kept_seconds - seconds_of(heap[0][2]) >= MODELLED_SPEECH_SECONDS:
            self._kept_seconds -= seconds_of(heapq.heappop(heap)[2])


def seconds_of(windows: Iterable[Speech]) -> float:
    return sum(window.seconds for window in windows)
