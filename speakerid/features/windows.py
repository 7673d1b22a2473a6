"""The way from a recording to windows of speech, the same for enrolling, identifying and evaluating."""

from collections.abc import Iterable, Iterator

from speakerid._support.arrays import Floats
from speakerid.audio.pieces import pieces
from speakerid.features.detector import is_speech
from speakerid.features.speech import Speech, extract_speech
from speakerid.settings import MIN_SPEECH_SECONDS


def stream_windows(blocks: Iterable[Floats]) -> Iterator[Speech]:
    """Windows of up to 5 s in which someone speaks, from blocks of 16 kHz samples."""
    for piece in pieces(blocks):
        yield from speech_windows(piece)


def speech_windows(piece: Floats) -> list[Speech]:
    speech = extract_speech(piece)
    if speech.seconds < MIN_SPEECH_SECONDS:
        return []
    return [window for window in speech.windows() if is_speech(window)]
