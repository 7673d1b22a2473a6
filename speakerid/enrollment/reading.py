"""The slow half of an enrollment, done before the store is locked: one speaker's files to audio and summaries."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from speakerid.audio.decode import read_blocks
from speakerid.audio.lossless import FlacWriter
from speakerid.audio.pieces import pieces
from speakerid.classifiers.base import Classifier
from speakerid.enrollment.label_check import Impression, Tally, Voiceprints, impressions
from speakerid.enrollment.reservoir import Reservoir, seconds_of
from speakerid.errors import AudioError
from speakerid.settings import MAX_ENROLLED_FILE_HOURS
from speakerid.sources import Source, describe
from speakerid.store.speakers import NewRecording, joint_digest


@dataclass(frozen=True)
class Method:
    """What all the speakers of one enrollment share."""

    classifiers: Sequence[Classifier]
    voiceprints: Voiceprints
    sample_rate: int | None
    channel: int | None


@dataclass(frozen=True)
class Request:
    name: str
    sources: Sequence[Source]
    named: frozenset[str] = frozenset()
    """Sources that the user picked one by one. In the others, silence is no reason to refuse the rest."""
    skipped: int = 0


@dataclass(frozen=True)
class Stored:
    """What the speaker has already."""

    digests: Sequence[str] = ()
    flacs: Sequence[bytes] = ()


@dataclass
class Intake:
    recordings: list[NewRecording] = field(default_factory=list)
    flacs: list[bytes] = field(default_factory=list)
    repeated: int = 0
    bad_files: list[str] = field(default_factory=list)
    silent_files: list[str] = field(default_factory=list)
    digest: str = ""
    """Of the audio, stored and new, that the summaries were made from."""
    summaries: list[bytes] = field(default_factory=list)
    """For each classifier and then the voiceprints; none if nothing is new."""
    impressions: list[Impression] = field(default_factory=list)


def take_in(method: Method, job: tuple[Request, Stored]) -> Intake:
    request, stored = job
    intake, sample, digests = Intake(), Reservoir(), set(stored.digests)
    tallies: list[tuple[str, Tally]] = []
    for source in request.sources:
        try:
            recording, flac, heard = _read(source, method)
        except AudioError as error:
            intake.bad_files.append(str(error))
            continue
        if not recording.speech_seconds:
            complaints = intake.bad_files if describe(source) in request.named else intake.silent_files
            complaints.append(f"{describe(source)}: no speech was found; check that someone talks in it")
        elif recording.digest in digests:
            intake.repeated += 1
        else:
            digests.add(recording.digest)
            intake.recordings.append(recording)
            intake.flacs.append(flac)
            tallies.append((recording.file, method.voiceprints.tally(heard.windows())))
            sample.take_over(heard)
    if intake.recordings:
        earlier = Reservoir()
        earlier.hear_stored(stored.flacs)
        intake.impressions = list(impressions(tallies, method.voiceprints.tally(earlier.windows())))
        sample.take_over(earlier)
        intake.digest = joint_digest(digests)
        intake.summaries = sample.summarize([*method.classifiers, method.voiceprints])
    return intake


def _read(source: Source, method: Method) -> tuple[NewRecording, bytes, Reservoir]:
    """Speech is found in the audio as it will be stored, so a model rebuilt from the store is the same model."""
    writer, heard = FlacWriter(), Reservoir()
    speech_seconds = wideband_seconds = 0.0
    try:
        for piece in pieces(read_blocks(source, sample_rate=method.sample_rate, channel=method.channel)):
            windows = heard.hear(writer.add(piece))
            speech_seconds += seconds_of(windows)
            wideband_seconds += seconds_of(window for window in windows if not window.narrowband)
            if writer.seconds > MAX_ENROLLED_FILE_HOURS * 3600:
                raise AudioError(f"{describe(source)}: over {MAX_ENROLLED_FILE_HOURS} hours; enroll a part of it")
    finally:
        flac, digest = writer.finish()
    file = describe(source).encode(errors="backslashreplace").decode()
    return NewRecording(file, digest, writer.seconds, speech_seconds, wideband_seconds), flac, heard
