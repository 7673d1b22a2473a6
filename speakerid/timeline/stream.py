"""From samples to turns, for files and live sound alike."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from speakerid._support.arrays import Floats
from speakerid._support.progress import Progress
from speakerid._support.threads import has_spare_thread, read_ahead
from speakerid.audio.decode import read_blocks
from speakerid.audio.mixdown import LiveMixdown
from speakerid.audio.reader import CHUNK_SAMPLES, as_floats
from speakerid.audio.resample import Resampler
from speakerid.audio.silence import MARGIN_SAMPLES
from speakerid.decision.policy import Policy
from speakerid.errors import AudioError, SettingError
from speakerid.recognizer import Recognizer
from speakerid.settings import HOP_SAMPLES, MAX_CHANNELS, SAMPLE_RATE
from speakerid.sources import Clip, Source
from speakerid.timeline.buffer import Buffer
from speakerid.timeline.naming import Joiner, Namer
from speakerid.timeline.segments import Segment, Segmenter
from speakerid.timeline.turns import STRANGER_SHARE, Guess, Turn

DEFAULT_POLICY = Policy(stranger_prior=STRANGER_SHARE)
LOUDEST_SAMPLE = 2.0**32
MIXDOWN_SECONDS = 0.05
SURE_GUESS = 0.8
LASTING_GUESS, LASTING_GUESS_SECONDS = 0.99, 0.6
"""A guess this sure stands for this long, which spares a costly classifier most of its work."""


class TurnStream:
    """Takes sound in chunks of any size and gives turns as they end. The chunks' sizes do not change the turns.

    >>> stream = TurnStream(recognizer, sample_rate=48_000)
    >>> turns = [turn for chunk in chunks for turn in stream.push(chunk)] + stream.finish()

    It knows the speakers who were enrolled when it was made. One thread at a time may use it.
    """

    def __init__(self, recognizer: Recognizer, *, sample_rate: int, policy: Policy = DEFAULT_POLICY) -> None:
        gallery = recognizer.gallery()
        self._resampler, self._buffer, self._joiner = Resampler(sample_rate), Buffer(), Joiner()
        self._mixdown = LiveMixdown(round(MIXDOWN_SECONDS * sample_rate))
        self._namer = Namer(gallery, policy)
        self._segmenter = Segmenter(self._buffer, gallery, self._namer.priors)
        self._guess: Guess | None = None
        self._finished = False

    @property
    def seconds(self) -> float:
        """How much sound has been taken in."""
        return self._buffer.length_samples / SAMPLE_RATE

    def push(self, chunk: NDArray[Any]) -> list[Turn]:
        """Take [frames] or [frames, channels], integers or floats at any scale. Gives the turns that became final."""
        self._require_open()
        _check_chunk(chunk)
        turns = []
        for start in range(0, len(chunk), CHUNK_SAMPLES):
            mono = self._mixdown.push(_as_frames(chunk[start : start + CHUNK_SAMPLES]))
            turns += self._advance(self._resampler.push(mono))
        return turns

    def finish(self) -> list[Turn]:
        """End the stream, and give the turns that are left."""
        self._require_open()
        self._finished = True
        turns = self._advance(self._resampler.push(self._mixdown.finish())) + self._advance(self._resampler.finish())
        turns += self._named(self._segmenter.push(self._buffer.rest()))
        turns += self._named(self._segmenter.flush())
        return turns + self._joiner.close(by_seconds=self.seconds)

    def guess(self) -> Guess | None:
        """Who seems to speak at this moment, seconds before the turn is final. None in a pause or while in doubt.

        A call scores up to two seconds of sound, so a few a second are plenty. It does not change the turns.
        """
        self._require_open()
        last = self._guess
        if not last or last.probability < LASTING_GUESS or self.seconds - last.at_seconds > LASTING_GUESS_SECONDS:
            self._guess = self._new_guess()
        return self._guess

    def _new_guess(self) -> Guess | None:
        probabilities = self._segmenter.guess()
        if probabilities is None or probabilities.max() < SURE_GUESS:
            return None
        speaker, probability = self._namer.verdict(probabilities)
        return Guess(round(self.seconds, 3), speaker, round(probability, 4)) if probability >= SURE_GUESS else None

    def _advance(self, samples: Floats) -> list[Turn]:
        self._buffer.append(samples)
        turns: list[Turn] = []
        for window in self._buffer.cut():
            turns += self._named(self._segmenter.push(window))
            frontier = self._segmenter.frontier
            turns += self._joiner.pass_time(_seconds(frontier))
            self._buffer.forget(frontier)
        return turns

    def _named(self, segments: Iterable[Segment]) -> Iterator[Turn]:
        for stretch, ratios in segments:
            if (probabilities := self._namer.weigh(self._buffer.speech(stretch), ratios)) is not None:
                times = _seconds(stretch.start), _seconds(stretch.end)
                yield from self._joiner.add(Turn(*times, *self._namer.verdict(probabilities)))

    def _require_open(self) -> None:
        if self._finished:
            raise SettingError("this stream is finished; make a new TurnStream for more sound")


def find_turns(
    recognizer: Recognizer,
    source: Source,
    *,
    sample_rate: int | None = None,
    channel: int | None = None,
    track: int | None = None,
    policy: Policy = DEFAULT_POLICY,
    progress: Progress | None = None,
) -> list[Turn]:
    """Who speaks when in a recording of any length. A `Clip`'s times count from the start of its file."""
    stream, turns = TurnStream(recognizer, sample_rate=SAMPLE_RATE, policy=policy), []
    blocks = read_blocks(source, sample_rate=sample_rate, channel=channel, track=track)
    for block in read_ahead(blocks) if has_spare_thread(recognizer.executor) else blocks:
        turns += stream.push(block)
        if progress:
            progress(f"Listening, {stream.seconds // 60:.0f} min heard", stream.seconds, None)
    turns += stream.finish()
    return [_later(turn, source.start_seconds) for turn in turns] if isinstance(source, Clip) else turns


def _later(turn: Turn, seconds: float) -> Turn:
    start, end = round(turn.start_seconds + seconds, 3), round(turn.end_seconds + seconds, 3)
    return replace(turn, start_seconds=start, end_seconds=end)


def _seconds(frame: int) -> float:
    return (frame * HOP_SAMPLES + MARGIN_SAMPLES) / SAMPLE_RATE


def _check_chunk(chunk: NDArray[Any]) -> None:
    if not isinstance(chunk, np.ndarray) or chunk.dtype.kind not in "iuf":
        kind = chunk.dtype if isinstance(chunk, np.ndarray) else type(chunk).__name__
        raise AudioError(
            f"a chunk of {kind} is not audio; pass an array of numbers, as from np.frombuffer(data, '<i2')"
        )
    if chunk.ndim != 1 and not (chunk.ndim == 2 and 1 <= chunk.shape[1] <= MAX_CHANNELS):
        raise AudioError(f"a chunk of shape {chunk.shape} is not audio; pass [frames] or [frames, channels]")


def _as_frames(chunk: NDArray[Any]) -> Floats:
    """Float32 [frames, channels]: a copy, as the caller may fill its array again. Nothing later depends on loudness."""
    has_full_scale = chunk.dtype.kind != "f" and chunk.itemsize <= 4
    samples = as_floats(chunk, 2.0 ** (8 * chunk.itemsize - 1) if has_full_scale else None)
    if not -LOUDEST_SAMPLE <= samples.min() <= samples.max() <= LOUDEST_SAMPLE:
        samples[~(np.abs(samples) <= LOUDEST_SAMPLE)] = 0
    return np.ascontiguousarray(samples.reshape(len(samples), -1), np.float32)
