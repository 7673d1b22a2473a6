from dataclasses import replace

import pytest

from speakerid.corpus import Corpus, read_corpus


@pytest.fixture(scope="session")
def part(samples):
    """The sample corpus "enroll" or "test", with only the speakers given as old=new names, and any more recordings."""

    def make(folder, *more, **names):
        listed = read_corpus(samples / folder).recordings
        kept = [replace(each, speaker=names[each.speaker]) for each in listed if each.speaker in names]
        return Corpus((*(kept if names else listed), *more), "table")

    return make
