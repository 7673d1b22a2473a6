"""The speech detector: tells a speaking voice from the other sounds that get past silence removal."""

from speakerid.background.model import load_background
from speakerid.features.speech import Speech


def is_speech(window: Speech) -> bool:
    """Whether a window is a person speaking, and not music, tones or a noise that comes and goes."""
    return load_background().band(narrowband=window.narrowband).voice_odds(window) > 0
