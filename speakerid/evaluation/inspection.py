"""What one recording is like, as far as that matters for recognising its speaker."""

import math
import os
from dataclasses import dataclass, field

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.audio.decode import probe, read_blocks
from speakerid.audio.pieces import pieces
from speakerid.enrollment.reservoir import seconds_of
from speakerid.features.speech import Speech, detect_speech
from speakerid.features.windows import speech_windows
from speakerid.settings import ENOUGH_SPEECH_SECONDS, SAMPLE_RATE
from speakerid.sources import Clip, describe

CLIPPED_SHARE = 0.001
NOISY_SNR_DB = 15.0


@dataclass(frozen=True)
class Inspection:
    file: str
    format: str
    seconds: float
    sample_rate: int
    channels: int
    tracks: int
    """How many audio tracks were mixed. The format, rate and channels are those of the first."""
    bandwidth_hz: int
    """Where the spectrum of most of the speech ends. At most 8000, and 0 without speech."""
    telephone: bool
    """Whether most of the speech is compared in the telephone band."""
    clipped_share: float
    snr_db: float | None
    """The speech's power over the noise floor's. None without speech."""
    speech_seconds: float
    remarks: tuple[str, ...]


@dataclass
class _Totals:
    bandwidths_hz: list[float] = field(default_factory=list)
    """Each window's."""
    speech_seconds: float = 0.0
    telephone_seconds: float = 0.0
    speech_power: float = 0.0
    noise_power: float = 0.0
    """Both are summed over the frames of speech."""

    @property
    def telephone(self) -> bool:
        return self.telephone_seconds > self.speech_seconds / 2

    def add(self, piece: Floats, windows: list[Speech]) -> None:
        if windows:
            activity, kept = detect_speech(piece)[0], np.concatenate([window.frames for window in windows])
            self.bandwidths_hz += [window.bandwidth_hz for window in windows]
            self.speech_seconds += seconds_of(windows)
            self.telephone_seconds += seconds_of(window for window in windows if window.narrowband)
            self.speech_power += float(np.sum(10 ** (activity.energy_db[kept] / 10)))
            self.noise_power += len(kept) * 10 ** (activity.floor_db / 10)


def inspect(
    source: str | os.PathLike[str] | Clip,
    *,
    channel: int | None = None,
    track: int | None = None,
    plot: str | os.PathLike[str] | None = None,
    force: bool = False,
) -> Inspection:
    """Measure a whole recording's length, speech, bandwidth, clipping and noise.

    Parameters
    ----------
    channel, track
        One channel or audio track, counted from 1, in place of the mix.
    plot
        A PNG, SVG or PDF to draw its first half minute that holds speech in.
    force
        Let the plot replace a file that is not an earlier one.

    Raises
    ------
    AudioError
        If the recording cannot be read.
    SettingError
        If the plot may not be written there.
    """
    if plot is not None:
        from speakerid.output.pictures import PictureFile

        picture = PictureFile(plot, "inspect", inputs=[source], force=force)
    info, totals = probe(source, channel=channel, track=track), _Totals()
    shown: tuple[Floats, float, list[Speech]] = np.empty(0, np.float32), 0.0, []
    start_seconds = 0.0
    for piece in pieces(read_blocks(source, channel=channel, track=track)):
        windows = speech_windows(piece)
        if not start_seconds or (windows and not totals.speech_seconds):
            shown = piece, start_seconds, windows
        start_seconds += len(piece) / SAMPLE_RATE
        totals.add(piece, windows)
    if plot is not None:
        from speakerid.evaluation.inspection_plot import draw

        picture.write(draw(describe(source), *shown))
    snr_db = _snr_db(totals)
    return Inspection(
        file=describe(source),
        format=info.format,
        seconds=round(info.seconds, 2),
        sample_rate=info.sample_rate,
        channels=info.channels,
        tracks=info.tracks,
        bandwidth_hz=min(round(int(np.median(totals.bandwidths_hz or 0)), -2), info.sample_rate // 2),
        telephone=totals.telephone,
        clipped_share=round(info.clipped_share, 6),
        snr_db=snr_db,
        speech_seconds=round(totals.speech_seconds, 2),
        remarks=_remarks(totals, info.clipped_share, snr_db),
    )


def _snr_db(totals: _Totals) -> float | None:
    if not totals.speech_seconds:
        return None
    return round(10 * math.log10(max(totals.speech_power / totals.noise_power - 1, 0.01)), 1)


def _remarks(totals: _Totals, clipped_share: float, snr_db: float | None) -> tuple[str, ...]:
    if snr_db is None:
        return ("No speech was found, so this gets no name and cannot be enrolled.",)
    remarks = {
        f"Enough to identify; enroll with {ENOUGH_SPEECH_SECONDS:.0f} s of speech or more in all.": (
            totals.speech_seconds < ENOUGH_SPEECH_SECONDS
        ),
        "It is clipped; record at a lower level.": clipped_share > CLIPPED_SHARE,
        "It is noisy or echoing; expect more errors, or move the microphone closer.": snr_db < NOISY_SNR_DB,
        "It ends near 4 kHz, so it is compared in the telephone band, with more errors.": totals.telephone,
    }
    return tuple(remark for remark, applies in remarks.items() if applies)
