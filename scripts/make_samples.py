"""Synthesise the sample speech in audio/ with Piper.

    pip install piper-tts huggingface_hub soundfile soxr      # in an environment of its own
    python scripts/make_samples.py [FOLDER]

Piper draws fresh noise on each run, so the files come out alike but never identical.
"""

import argparse
from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice

SAMPLE_RATE = 16_000
PEAK = 0.7
PAUSE_SECONDS = 0.4

VOICES = {
    "cori": "en/en_GB/cori/high/en_GB-cori-high",
    "john": "en/en_US/john/medium/en_US-john-medium",
    "linda": "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
}
ENROLL = {
    "cori": [
        "The ferry leaves at a quarter past six, and if the fog has lifted by then, we should reach the island "
        "before the shops close.",
        "My neighbour keeps bees behind the old chapel, and every August she brings round a jar of honey that "
        "tastes faintly of thyme.",
        "Nobody could remember who had borrowed the yellow ladder, so we painted the lower half of the wall and "
        "left the rest for June.",
    ],
    "john": [
        "I took the bicycle apart on Sunday morning, and by evening I had two wheels, a frame, and five screws "
        "that belonged nowhere.",
        "The road over the mountain is shorter on the map, but the valley has a bakery, which usually settles the "
        "question for us.",
        "When the power failed, we played chess by the light of a camping lamp, and my daughter beat me three "
        "games in a row.",
    ],
    "linda": [
        "Our library has just bought a telescope that anyone may borrow, although the waiting list already "
        "stretches into next spring.",
        "Chop the onions finely, let them soften in a little butter, and do not add the rice until the whole "
        "kitchen smells sweet.",
        "A heron stood in the shallow water for nearly an hour, then flew away just as I had finally found my camera.",
    ],
}
TEST = {
    "cori": [
        "Could you leave the spare key under the blue flower pot?",
        "It rained all week, so the garden looks wonderful.",
        "I have moved our meeting to Thursday after lunch.",
    ],
    "john": [
        "The train was late again, so I walked along the river.",
        "Please call me back when you get to the office.",
        "We still need batteries, string, and a bag of flour.",
    ],
    "linda": [
        "There is a parcel waiting for you at the front desk.",
        "My brother is learning to play the trumpet.",
        "Turn left at the bridge and look for a green door.",
    ],
}
CONVERSATION = [
    ("linda", "Shall we hold the picnic on Saturday, or wait for warmer weather?"),
    ("john", "Saturday suits me, as long as somebody else carries the folding table this time."),
    ("cori", "I can bring the table in my van, along with plenty of sandwiches and lemonade."),
    ("john", "Then I will look after the music, and find a shady spot beside the lake."),
    ("linda", "Good, I will write to everyone tonight and tell them to come at noon."),
    ("cori", "Do remind them to pack an umbrella, because you know what happened last year."),
]


def load_voice(path: str) -> PiperVoice:
    model, config = (hf_hub_download("rhasspy/piper-voices", path + suffix) for suffix in (".onnx", ".onnx.json"))
    return PiperVoice.load(model, config)


def speak(voice: PiperVoice, text: str) -> np.ndarray:
    samples = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text)])
    samples = soxr.resample(samples, voice.config.sample_rate, SAMPLE_RATE)
    return samples * (PEAK / np.abs(samples).max())


def write_clips(folder: Path, texts: dict[str, list[str]], voices: dict[str, PiperVoice]) -> None:
    for name, sentences in texts.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number, sentence in enumerate(sentences, 1):
            soundfile.write(folder / name / f"{number}.flac", speak(voices[name], sentence), SAMPLE_RATE)


def write_conversation(folder: Path, voices: dict[str, PiperVoice]) -> None:
    pause = np.zeros(round(PAUSE_SECONDS * SAMPLE_RATE))
    parts, lines, onset = [pause], [], PAUSE_SECONDS
    for name, sentence in CONVERSATION:
        samples = speak(voices[name], sentence)
        seconds = len(samples) / SAMPLE_RATE
        lines.append(f"SPEAKER conversation 1 {onset:.3f} {seconds:.3f} <NA> <NA> {name} <NA> <NA>\n")
        parts += [samples, pause]
        onset += seconds + PAUSE_SECONDS
    soundfile.write(folder / "conversation.flac", np.concatenate(parts), SAMPLE_RATE)
    (folder / "conversation.rttm").write_text("".join(lines), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).resolve().parents[1] / "audio")
    folder = parser.parse_args().folder
    voices = {name: load_voice(path) for name, path in VOICES.items()}
    write_clips(folder / "enroll", ENROLL, voices)
    write_clips(folder / "test", TEST, voices)
    write_conversation(folder, voices)


if __name__ == "__main__":
    main()
