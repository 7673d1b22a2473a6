"""Taking a label file back: RTTM has no spaces, so its "Ada_Lovelace" is the enrolled "Ada Lovelace"."""

from collections.abc import Iterable
from dataclasses import replace

from speakerid.corpus import Corpus
from speakerid.timeline.formats import rttm_names


def with_enrolled_names(labels: Corpus, enrolled: Iterable[str]) -> Corpus:
    """The labels, with each name that is an enrolled one's RTTM spelling changed back."""
    if labels.layout != "RTTM":
        return labels
    names = rttm_names(enrolled, among=labels.speakers)
    recordings = (replace(each, speaker=names.get(each.speaker, each.speaker)) for each in labels.recordings)
    return replace(labels, recordings=tuple(recordings))
