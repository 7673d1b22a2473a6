import pytest

from speakerid.audio.decode import read_blocks
from speakerid.background.model import load_background
from speakerid.classifiers import find_classifier
from speakerid.features.windows import stream_windows


@pytest.fixture(scope="session")
def hear():
    """The windows of speech in all of a folder's files."""

    def windows(folder):
        paths = sorted(folder.rglob("*.flac"))
        return [window for path in paths for window in stream_windows(read_blocks(path))]

    return windows


@pytest.fixture(scope="session")
def sample_speech(samples, hear):
    """For "enroll" and "test", the windows of cori, john and linda."""
    return {part: [hear(folder) for folder in sorted((samples / part).iterdir())] for part in ("enroll", "test")}


@pytest.fixture(scope="session")
def train():
    """Gives a classifier and its model of some speakers' windows."""

    def trained(name, speakers, *, narrowband=False, **settings):
        classifier = find_classifier(name)(settings, load_background(), narrowband=narrowband)
        return classifier, classifier.combine([classifier.summarize(windows) for windows in speakers])

    return trained
