"""A pretrained neural encoder: each speaker is the mean of their embeddings, and a score is a cosine."""

import json
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import soxr

from speakerid._support.arrays import Arrays, Floats
from speakerid.audio.degrade import telephone
from speakerid.background.model import Background
from speakerid.classifiers.base import Classifier, Scorer, Setting, Value
from speakerid.decision.calibration import Calibration
from speakerid.embedding.encoder import Encoder, open_encoder
from speakerid.embedding.hub import DEFAULT_ENCODER, settle
from speakerid.features.filterbank import LENGTH_SAMPLES, STEP_SAMPLES
from speakerid.features.mfcc import BAND_HERTZ
from speakerid.features.speech import Speech
from speakerid.learning.tables import unit
from speakerid.settings import HOP_SAMPLES, SAMPLE_RATE

MEASURED_FILE = Path(__file__).with_name("encoders.json")
"""By each encoder's digest, what scripts/fit_encoder_calibration.py found."""
MARGIN_FRAMES = 4
"""Encoders were trained on speech with its pauses, so 80 ms is kept on either side of any speech."""
LEVEL = 0.05
"""Speech is brought to this RMS, or a quiet recording would sink into the filterbank's fixed floor."""
BASS_HZ, CALL_BASS_SHARE = 200, 10 ** (-22 / 10)
"""A telephone line leaves about -31 dB of a voice's power this low; a mere 8 kHz sample rate leaves about -10 dB."""
MOST_WINDOWS = 36
"""Up to three minutes of a speaker's speech are embedded."""
DISGUISE_SPEEDS = (0.75, 1.33)
DISGUISED_WINDOWS = 2
CAUTIOUS = Calibration.linear(midpoint=0.39, slope=20, crowd=0.5)
"""For an unmeasured encoder: even odds two fifths of the way from a disguised voice to a perfect match."""
SPACE_KEYS = {False: "space", True: "telephone_space"}


@dataclass(frozen=True, eq=False)
class Space:
    """Where an encoder puts voices at large, so that what they all have in common does not count as likeness."""

    rows: Floats
    """[1 + directions, size]: the centre, then directions whose squared lengths are the shares to remove."""

    def place(self, embedding: Floats) -> Floats:
        """[size] of unit length."""
        offset, directions = embedding - self.rows[0], self.rows[1:]
        return unit(offset - directions @ offset @ directions)


class Neural(Classifier):
    description = (
        "A pretrained neural encoder, run by onnxruntime. The most accurate by far, above all in noise and in rooms; "
        "needs the extra 'neural' and a download of 28 MB."
    )
    options: ClassVar[Mapping[str, Setting]] = {
        "encoder": Setting(DEFAULT_ENCODER, "A WeSpeaker or 3D-Speaker model: an ONNX file, or OWNER/REPO[:FILE].")
    }

    def __init__(self, settings: Mapping[str, Value], background: Background, *, narrowband: bool) -> None:
        super().__init__(settings, background, narrowband=narrowband)
        self.settings["encoder"] = settle(str(self.settings["encoder"]))

    @cached_property
    def encoder(self) -> Encoder:
        return open_encoder(str(self.settings["encoder"]))

    @cached_property
    def space(self) -> Space | None:
        """That of this band, if the encoder has been measured."""
        if not (measured := _measured().get(self.encoder.digest)):
            return None
        return Space(np.array(measured[SPACE_KEYS[self.band.narrowband]], np.float32))

    def embed(self, speech: Speech, *, speed: float = 1.0) -> Floats:
        """[size] of unit length, for a window as this band hears it."""
        margin = MARGIN_FRAMES * HOP_SAMPLES
        starts = speech.frames * HOP_SAMPLES
        first = max(0, starts[0] - margin)
        samples = speech.samples[first : starts[-1] + HOP_SAMPLES + margin + LENGTH_SAMPLES - STEP_SAMPLES]
        if speed != 1:
            samples = soxr.resample(samples, SAMPLE_RATE * speed, SAMPLE_RATE)
        if self.band.narrowband and (speed != 1 or not _is_call(speech)):
            samples = telephone(samples)
        near = (starts - first)[:, None] + np.arange(-margin, HOP_SAMPLES + margin, STEP_SAMPLES)
        at = np.unique((near / speed).astype(int) // STEP_SAMPLES)
        at = at[(at >= 0) & (at * STEP_SAMPLES + LENGTH_SAMPLES <= len(samples))]
        return self.encoder.embed(samples * np.float32(LEVEL / max(float(samples.std()), 1e-20)), at=at)

    def summarize(self, speech: Sequence[Speech]) -> Arrays:
        windows = _spread(speech, MOST_WINDOWS)
        voice = np.average([self.embed(each) for each in windows], axis=0, weights=[each.seconds for each in windows])
        summary = {"voices": voice.astype(np.float32)}
        if not self.space:
            longest = sorted(windows, key=lambda each: each.seconds)[-DISGUISED_WINDOWS:]
            disguised = np.array([self.embed(each, speed=speed) for each in longest for speed in DISGUISE_SPEEDS])
            summary["strangers"] = np.array(np.mean(disguised @ unit(summary["voices"])))
        return summary

    def combine(self, summaries: Sequence[Arrays]) -> Arrays:
        return {name: np.array([summary[name] for summary in summaries]) for name in summaries[0]}

    def scorer(self, model: Arrays) -> Scorer:
        """Cosines around the centre of all voices, so that a stranger scores about 0 and nobody more than 1.

        Where an unmeasured encoder has its centre is unknown, and all its cosines may be high. The speakers' own
        voices, played slower and faster, then stand in for strangers and set the 0. That is a trait of the encoder,
        so all speakers share one estimate of it: one each would spoil their ranking.
        """
        place = self.space.place if self.space else unit
        voices = np.array([place(voice) for voice in model["voices"]])
        zero = 0.0 if self.space else float(model["strangers"].mean())
        span = max(1 - zero, 1e-4)
        return lambda speech: (voices @ place(self.embed(speech)) - zero) / span

    def variant(self) -> str:
        return f"{self.encoder.digest} {self.space and zlib.crc32(self.space.rows.tobytes())}"

    def calibration(self, name: str) -> Calibration:
        measured = _measured().get(self.encoder.digest)
        return Calibration(tuple(measured["calibration"])) if measured else CAUTIOUS

    def remarks(self, model: Callable[[], Arrays]) -> list[str]:
        if self.space:
            return []
        return ["this encoder has not been measured, so names are given cautiously until you run `speakerid calibrate`"]


@cache
def _measured() -> dict[str, Any]:
    return json.loads(MEASURED_FILE.read_bytes())


def _is_call(speech: Speech) -> bool:
    """Whether it has lost both ends of the spectrum already, so that filtering it again would only do harm."""
    bass = speech.power[:, BAND_HERTZ < BASS_HZ].sum()
    return speech.narrowband and bool(bass < CALL_BASS_SHARE * speech.power.sum())


def _spread(windows: Sequence[Speech], count: int) -> Sequence[Speech]:
    """At most `count`, drawn evenly."""
    return windows if len(windows) <= count else [windows[index * len(windows) // count] for index in range(count)]
