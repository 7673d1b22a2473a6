"""One speaker's recordings to a reservoir of windows and to summaries, for a store or for an evaluation."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from speakerid._support.arrays import Floats
from speakerid.audio.decode import stated_seconds
from speakerid.audio.decoding import Decoding
from speakerid.audio.lossless import FlacWriter
from speakerid.audio.pieces import pieces
from speakerid.classifiers.base import Classifier
from speakerid.decision.gallery import summarize
from speakerid.enrollment.reservoir import Reservoir
from speakerid.errors import AudioError
from speakerid.settings import MAX_ENROLLED_FILE_HOURS, SAMPLE_RATE
from speakerid.sources import Clip, Source, describe
from speakerid.store.speakers import NewRecording, joint_digest


@dataclass
class Enrollee:
    """A speaker who is being enrolled."""

    name: str
    digests: set[str] = field(default_factory=set)
    """Of all their recordings, stored and new."""
    recordings: list[NewRecording] = field(default_factory=list)
    """The new ones."""
    repeated: int = 0
    bad_files: list[str] = field(default_factory=list)
    silent_files: list[str] = field(default_factory=list)
    speech_seconds: float = 0.0
    wideband_seconds: float = 0.0
    summaries: dict[str, bytes] = field(default_factory=dict)
    """By the classifier's fingerprint."""

    @property
    def digest(self) -> str:
        return joint_digest(self.digests)

    def read(
        self,
        sources: Iterable[Source],
        decoding: Decoding,
        *,
        most_seconds: float = math.inf,
        keep: Callable[[bytes, Reservoir], None] | None = None,
    ) -> Reservoir:
        """The speech of the sources that are new, in their first `most_seconds` of audio.

        `keep` is given the FLAC file and the speech of each one that joins `recordings`.
        """
        reservoir = Reservoir()
        for source in sources:
            if most_seconds < 1 / SAMPLE_RATE:
                break
            try:
                recording, flac, speech = _read(source, decoding, most_seconds)
            except AudioError as error:
                self.bad_files.append(str(error))
                continue
            if not recording.speech_seconds:
                self.silent_files.append(describe(source))
            elif recording.digest in self.digests:
                self.repeated += 1
            else:
                self.digests.add(recording.digest)
                self.recordings.append(recording)
                reservoir.merge(speech)
                most_seconds -= recording.seconds
                if keep:
                    keep(flac, speech)
        return reservoir

    def summarize(self, reservoir: Reservoir, classifiers: Iterable[Classifier]) -> None:
        """`reservoir` is that of all their recordings."""
        self.speech_seconds, self.wideband_seconds = reservoir.speech_seconds, reservoir.wideband_seconds
        self.summaries |= {each.fingerprint(): summarize(each, reservoir.windows()) for each in classifiers}


def summaries_of(enrollees: Sequence[Enrollee], classifier: Classifier) -> list[bytes]:
    fingerprint = classifier.fingerprint()
    return [enrollee.summaries[fingerprint] for enrollee in enrollees]


def shared_audio(enrollees: Iterable[Enrollee], stored: dict[str, tuple[str, str]]) -> Iterator[str]:
    """A complaint for each new recording that someone else has too. `stored` has names and files by their digests."""
    owners = dict(stored)
    for enrollee in enrollees:
        for recording in enrollee.recordings:
            name, file = owners.setdefault(recording.digest, (enrollee.name, recording.file))
            if name != enrollee.name:
                yield (
                    f"{recording.file}: given for {enrollee.name!r}, but {name!r} has the same audio ({file}), and"
                    " neither could then be recognised; keep it under one name"
                )


def first_seconds(blocks: Iterable[Floats], seconds: float) -> Iterator[Floats]:
    """The start of some audio. The rest is still read, so that its digest is whole."""
    left = round(seconds * SAMPLE_RATE, 0)
    for block in blocks:
        if left > 0:
            yield block[: int(min(left, len(block)))]
        left -= len(block)


def _read(source: Source, decoding: Decoding, most_seconds: float) -> tuple[NewRecording, bytes, Reservoir]:
    """Speech is found in the audio as it will be stored, so a model rebuilt from the store is the same model."""
    _check_length(source, min(_stated_seconds(source), most_seconds))
    writer, speech = FlacWriter(), Reservoir()
    try:
        for piece in first_seconds(map(writer.add, pieces(decoding.blocks(source))), most_seconds):
            speech.add(piece)
            _check_length(source, min(writer.seconds, most_seconds))
    finally:
        flac, digest = writer.finish()
    file = describe(source).encode(errors="backslashreplace").decode()
    return NewRecording(file, digest, writer.seconds, speech.speech_seconds, speech.wideband_seconds), flac, speech


def _stated_seconds(source: Source) -> float:
    """By the header, or 0 if that is unknown. A pipe can be opened only once, so it is not asked."""
    clip = Clip(source) if isinstance(source, str | os.PathLike) else source
    if not isinstance(clip, Clip) or not os.path.isfile(clip.path):  # noqa: PTH113
        return 0.0
    length = (math.inf if clip.end_seconds is None else clip.end_seconds) - clip.start_seconds
    if length <= MAX_ENROLLED_FILE_HOURS * 3600:
        return 0.0
    return min((stated_seconds(clip.path) or 0) - clip.start_seconds, length)


def _check_length(source: Source, seconds: float) -> None:
    if seconds > MAX_ENROLLED_FILE_HOURS * 3600:
        raise AudioError(f"{describe(source)}: over {MAX_ENROLLED_FILE_HOURS} hours; enroll a part of it")
