"""A picture of how speech is found in a recording, and of the features that are taken from it."""

from collections.abc import Sequence

import librosa.display
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from speakerid._support.arrays import Floats
from speakerid.audio.silence import MARGIN_SAMPLES
from speakerid.errors import AudioError
from speakerid.features.mfcc import cepstra, log_mel, mel_power
from speakerid.features.speech import Speech, detect_speech
from speakerid.output.pictures import COLOURS, literal, new_figure
from speakerid.settings import FRAME_SECONDS, SAMPLE_RATE

SHOWN_CEPSTRA = 20
SHOWN_RANGE_DB = 80


def draw(name: str, samples: Floats, start_seconds: float, windows: Sequence[Speech]) -> Figure:
    """For [samples] at 16 kHz that begin `start_seconds` into a recording, and the speech that was kept of them."""
    activity = detect_speech(samples)[0]
    if len(activity.is_speech) < 2:
        raise AudioError(f"{name}: too short to draw; give a recording of a tenth of a second or more")
    edges = start_seconds + MARGIN_SAMPLES / SAMPLE_RATE + np.arange(len(activity.is_speech) + 1) * FRAME_SECONDS
    times, kept = edges[:-1] + FRAME_SECONDS / 2, np.zeros(len(activity.is_speech))
    for window in windows:
        kept[window.frames] = 1
    figure = new_figure(9, 7)
    figure.suptitle(literal(name, longest=80))
    wave, energy, crossings, features = figure.subplots(4, sharex=True, height_ratios=(1, 1, 1, 1.4))
    librosa.display.waveshow(samples, sr=SAMPLE_RATE, offset=start_seconds, axis="s", color=COLOURS[0], ax=wave)
    lowest_db = max(activity.energy_db.max() - SHOWN_RANGE_DB, -200)
    energy.plot(times, activity.energy_db.clip(lowest_db), color=COLOURS[0], linewidth=0.9)
    _level(energy, activity.threshold_db, "Speech above", "--")
    _level(energy, max(activity.floor_db, lowest_db), "Noise floor", ":")
    crossings.plot(times, activity.crossing_rate, color=COLOURS[0], linewidth=0.9)
    _level(crossings, activity.crossing_threshold, "Consonants beside speech above", "--")
    for axes, label in ((wave, "Waveform"), (energy, "Energy (dB)"), (crossings, "Zero crossings\na sample")):
        shading = {"color": COLOURS[2], "alpha": 0.2, "linewidth": 0, "transform": axes.get_xaxis_transform()}
        axes.fill_between(edges, np.append(kept, 0), step="post", label="Kept as speech" * (axes is wave), **shading)
        axes.set(xlabel="", ylabel=label)
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, fontsize=8, borderaxespad=0)
    _draw_cepstra(features, samples, times)
    features.set(xlabel="Seconds", xlim=(start_seconds, start_seconds + len(samples) / SAMPLE_RATE))
    return figure


def _level(axes: Axes, value: float, label: str, style: str) -> None:
    if np.isfinite(value):
        axes.axhline(value, color=COLOURS[1], linestyle=style, linewidth=1, label=label)


def _draw_cepstra(axes: Axes, samples: Floats, times: Floats) -> None:
    """Without the first, which is loudness. Each is standardised, or the lowest would hide the rest."""
    rows = cepstra(log_mel(mel_power(samples)), count=SHOWN_CEPSTRA + 1)[:, 1:]
    rows = (rows - rows.mean(axis=0)) / np.maximum(rows.std(axis=0), 1e-3)
    numbers = np.arange(1, SHOWN_CEPSTRA + 1)
    librosa.display.specshow(
        rows.T, x_coords=times, y_coords=numbers, x_axis="s", cmap="RdBu_r", vmin=-3, vmax=3, rasterized=True, ax=axes
    )
    axes.set(ylabel="MFCCs\n(standardised)", yticks=[1, *numbers[4::5]])
