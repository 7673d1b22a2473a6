import pytest

from speakerid import Recognizer
from speakerid.audio.decode import load


@pytest.fixture(scope="session")
def recognizer(sample_store):
    with Recognizer(sample_store) as recognizer:
        yield recognizer


@pytest.fixture(scope="session")
def talk(samples):
    """The sample conversation at 16 kHz."""
    return load(samples / "conversation.flac")


@pytest.fixture(scope="session")
def truth(samples):
    """Its turns, as start, end and name."""
    rows = [line.split() for line in (samples / "conversation.rttm").read_text().splitlines()]
    return [(float(row[3]), float(row[3]) + float(row[4]), row[7]) for row in rows]
