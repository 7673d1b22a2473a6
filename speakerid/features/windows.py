"""The way from a recording to windows of speech, the same for enrolling, identifying and evaluating."""

from collections.abc import Iterable, Iterator

from speakerid._support.arrays import Floats
from speakerid.audio.pieces import pieces
from speakerid.background.model import Background
from speakerid.features.speech import Speech, extract_speech
from speakerid.settings import MIN_SPEECH_SECONDS


def listen(blocks: Iterable[Floats], background: Background) -> Iterator[Speech]:
    """Windows of up to 5 s in which someone speaks, from blocks of 16 kHz samples."""
    for piece in pieces(blocks):
        yield from voiced_windows(piece, background)


def voiced_windows(piece: Floats, background: Background) -> list[Speech]:
    speech = extract_speech(piece)
    if speech.seconds < MIN_SPEECH_SECONDS:
        return []
    return [window for window in speech.windows() if background.hears_voice(window)]
