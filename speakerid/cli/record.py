"""`enroll --record`: the microphone, with a level meter and progress toward enough speech."""

from __future__ import annotations

import io
import math
import sys
import time
from typing import TYPE_CHECKING, BinaryIO

import click

from speakerid.cli.options import Method
from speakerid.cli.output import note
from speakerid.errors import SettingError
from speakerid.settings import ENOUGH_SPEECH_SECONDS, FRAME_SECONDS, MODELLED_SPEECH_SECONDS, SAMPLE_RATE

if TYPE_CHECKING:
    from speakerid._support.arrays import Floats
    from speakerid.audio.microphone import Feed

METER_RANGE_DB = 60
BAR_CHARACTERS = 12

device_option = click.option(
    "--device", metavar="N|NAME", help="The microphone; see `speakerid listen --devices`.  [default: the system's]"
)


def record_speaker(
    name: str, seconds: float, device: str | None, channel: int | None, db: str, method: Method
) -> BinaryIO:
    """A WAV file in memory. What could refuse the enrollment is checked first, so that nobody talks in vain."""
    import soundfile

    from speakerid._support.names import clash, clean_name, name_key
    from speakerid.audio.microphone import microphone

    if not 1 <= seconds <= MODELLED_SPEECH_SECONDS:
        raise SettingError(f"--record is {seconds:g}; give from 1 to {MODELLED_SPEECH_SECONDS:.0f} seconds")
    name, had_seconds = clean_name(name), 0.0
    with method.open(db) as (recognizer, _):
        for enrolled in recognizer.speakers():
            if enrolled.speaker == name:
                had_seconds = enrolled.speech_seconds
            elif name_key(enrolled.speaker) == name_key(name):
                raise clash(name, enrolled.speaker)
    with microphone(device, channel=channel, warn=_warn) as feed:
        note(f"Recording {name} from {feed.name} for {seconds:g} s. Talk as you usually do; Ctrl-C cancels.")
        samples = _record(feed, seconds, had_seconds)
    file = io.BytesIO()
    soundfile.write(file, samples, SAMPLE_RATE, "FLOAT", format="WAV")
    file.name = f"microphone, {time.strftime('%Y-%m-%d %H:%M:%S')}"
    return file


def meter(peak: float, speech_seconds: float, left_seconds: float) -> str:
    """One line of at most 79 characters. `peak` is the largest sample, of a full scale of 1."""
    level = 1 + 20 * math.log10(max(peak, 1e-9)) / METER_RANGE_DB
    speech = f"{_bar(speech_seconds / ENOUGH_SPEECH_SECONDS)} {int(speech_seconds)} of {ENOUGH_SPEECH_SECONDS:.0f} s"
    return (
        f"Level {_bar(level)} {'too loud' if peak > 0.99 else '':8} Speech {speech}  {math.ceil(left_seconds)} s left"
    )


def _record(feed: Feed, seconds: float, speech_seconds: float) -> Floats:
    import numpy as np

    from speakerid.audio.resample import Resampler
    from speakerid.timeline.buffer import Buffer

    resampler, buffer, blocks, left = Resampler(feed.sample_rate), Buffer(), [], round(seconds * feed.sample_rate)
    try:
        while left > 0:
            chunk = next(feed.chunks)[:left]
            left -= len(chunk)
            blocks.append(resampler.push(chunk))
            buffer.append(blocks[-1])
            speech_seconds += sum(len(window) for window in buffer.cut() if window) * FRAME_SECONDS
            buffer.forget(buffer.position)
            _show(meter(float(np.abs(chunk).max()), speech_seconds, left / feed.sample_rate))
    finally:
        _show("")
    return np.concatenate([*blocks, resampler.finish()])


def _bar(share: float) -> str:
    return f"[{'#' * round(BAR_CHARACTERS * min(max(share, 0), 1)):{BAR_CHARACTERS}}]"


def _show(line: str) -> None:
    if sys.stderr.isatty():
        print(f"{line:79}", end="\r", file=sys.stderr, flush=True)


def _warn(message: str) -> None:
    _show("")
    note(f"Warning: {message}")
