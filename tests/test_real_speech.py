"""The default classifier on real people: accuracy, strangers, and files as they come."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy import signal

from speakerid import Recognizer
from speakerid.audio.decode import load
from speakerid.audio.degrade import add_noise, reverberate, telephone


@pytest.fixture(scope="module")
def readers(data):
    return data / "speech/readers"


@pytest.fixture(scope="module")
def everyone(readers):
    recognizer = Recognizer()
    recognizer.enroll_corpus(readers / "enroll")
    return recognizer


def enrolled(folders):
    recognizer = Recognizer()
    for folder in folders:
        recognizer.enroll(folder.name, folder)
    return recognizer


@pytest.fixture(scope="module")
def halves(readers):
    return [enrolled(sorted((readers / "enroll").iterdir())[half::2]) for half in (0, 1)]


def labelled(folder):
    paths = sorted(folder.rglob("*.flac"))
    return [path.relative_to(folder).parts[0] for path in paths], [load(path) for path in paths]


def error(recognizer, truth, clips):
    answers = zip(recognizer.identify_all(clips, sample_rate=16000), truth, strict=True)
    return 100 * np.mean([not said.candidates or said.candidates[0].speaker != name for said, name in answers])


def open_set(recognizers, truth, clips):
    """Percent named rightly, named wrongly, and of strangers named."""
    known, strangers = [], []
    for recognizer in recognizers:
        names = {each.speaker for each in recognizer.speakers()}
        for said, name in zip(recognizer.identify_all(clips, sample_rate=16000), truth, strict=True):
            if name in names:
                known.append((said.speaker == name, said.speaker not in (None, name)))
            else:
                strangers.append(said.speaker is not None)
    return *(100 * np.mean(known, axis=0)), 100 * np.mean(strangers)


def degraded(clips, condition, data):
    random = np.random.default_rng(0)
    noises, rooms = (
        [load(path) for path in sorted((data / kind / "test").glob("*.flac"))] for kind in ("noise", "rooms")
    )
    change = {
        "noise": lambda clip, turn: add_noise(clip, noises[turn % len(noises)], random, snr_db=10),
        "room": lambda clip, turn: reverberate(clip, rooms[turn % len(rooms)]),
        "phone": lambda clip, _: telephone(clip),
        "short": lambda clip, _: clip[16000:32000],
    }.get(condition, lambda clip, _: clip)
    return [change(clip, turn) for turn, clip in enumerate(clips)]


@pytest.mark.parametrize(
    ("condition", "most_error", "least_named"),
    [
        ("same-chapter", 1.2, 94),
        ("other-chapter", 11, 74),
        ("noise", 24, 48),
        ("room", 24, 52),
        ("phone", 25, 40),
        ("short", 20, 58),
    ],
)
def test_accuracy_and_strangers(data, readers, everyone, halves, condition, most_error, least_named):
    truth, clips = labelled(readers / ("same-chapter" if condition == "same-chapter" else "other-chapter"))
    clips = degraded(clips, condition, data)
    named, misnamed, strangers = open_set(halves, truth, clips)
    assert error(everyone, truth, clips) <= most_error
    assert named >= least_named
    assert misnamed <= 2.5
    assert strangers <= 6


def test_strangers_stay_out_when_everyone_shares_a_microphone(data):
    folders = sorted((data / "speech/studio/enroll").iterdir())
    truth, clips = labelled(data / "speech/studio/one-microphone")
    named, _, strangers = open_set([enrolled(folders[half::2]) for half in (0, 1)], truth, clips)
    assert error(enrolled(folders), truth, clips) <= 1.2
    assert named >= 85
    assert strangers <= 5


def test_strangers_stay_out_with_one_speaker_enrolled(readers):
    truth, clips = labelled(readers / "other-chapter")
    alone = [enrolled([folder]) for folder in sorted((readers / "enroll").iterdir())[::3]]
    named, _, strangers = open_set(alone, truth[::3], clips[::3])
    assert named >= 60
    assert strangers <= 2


def test_speakers_enrolled_from_calls_are_recognised_in_the_full_band_beside_others(readers):
    recognizer = Recognizer()
    for turn, folder in enumerate(sorted((readers / "enroll").iterdir())):
        clips = labelled(folder)[1]
        recognizer.enroll(folder.name, [telephone(clip) for clip in clips] if turn % 2 else clips, sample_rate=16000)
    assert error(recognizer, *labelled(readers / "same-chapter")) <= 5


def test_half_a_second_is_judged_and_a_tenth_is_not(everyone, data):
    clip = load(data / "formats/same-voice/reference.wav")
    assert everyone.identify(clip[16000:24000], sample_rate=16000).candidates
    assert everyone.identify(clip[16000:17600], sample_rate=16000).status == "no_speech"


def test_an_answer_is_the_same_alone_and_in_a_batch(everyone, readers):
    paths = sorted((readers / "other-chapter").rglob("*.flac"))[::20]
    assert list(everyone.identify_all(paths)) == [everyone.identify(path) for path in paths]


def test_one_voice_is_recognised_however_it_was_saved(everyone, data):
    answers = {Path(each.file).name: each for each in everyone.identify_all(data / "formats/same-voice")}
    assert len(answers) == 34
    assert {name for name, each in answers.items() if each.speaker != "6599"} == set()
    for name in ("quiet-30db.wav", "dc-offset.wav", "float-at-integer-scale.wav", "opposite-phase.wav"):
        assert answers[name].candidates[0].score == pytest.approx(answers["reference.wav"].candidates[0].score, abs=0.3)


def test_what_is_not_speech_gets_no_name(everyone, data):
    assert {each.status for each in everyone.identify_all(data / "formats/no-speech")} == {"no_speech"}
    for folder in ("formats/public", "noise/test"):
        assert {each.status for each in everyone.identify_all(data / folder)} <= {"no_speech", "unknown"}


def test_a_speaker_enrolled_alone_in_noise_is_not_heard_in_the_noise_itself(readers, data):
    noise = load(sorted((data / "noise/test").glob("*.flac"))[0])
    noisy = [
        add_noise(clip, noise, np.random.default_rng(0), snr_db=5) for clip in labelled(readers / "enroll/6599")[1]
    ]
    recognizer = Recognizer()
    recognizer.enroll("6599", noisy, sample_rate=16000)
    assert not any(each.speaker for each in recognizer.identify_all([data / "noise/test", data / "formats/public"]))


def test_a_channel_picks_one_side_of_a_call(everyone, readers, tmp_path):
    sides = [labelled(readers / "same-chapter" / name)[1][0] for name in ("6599", "116")]
    soundfile.write(tmp_path / "call.wav", signal.resample_poly(np.stack(sides, axis=1), 1, 2), 8000, "ULAW")
    heard = [everyone.identify(tmp_path / "call.wav", channel=channel).speaker for channel in (1, 2)]
    assert heard == ["6599", "116"]


def test_enrolling_points_out_a_misfiled_recording_and_little_else(readers):
    def files(part, name):
        return sorted((readers / part / name).rglob("*.flac"))

    recognizer = Recognizer()
    results = recognizer.enroll_corpus(readers / "enroll")
    assert sum(len(each.warnings) for each in results) <= 3
    (warning,) = recognizer.enroll("again", files("same-chapter", "6599")[:1]).warnings
    assert "sounds like '6599'" in warning
    stray = files("enroll", "116")[0]
    (warning,) = Recognizer().enroll("6599", [*files("enroll", "6599"), stray]).warnings
    assert warning.startswith(f"{stray}: sounds unlike")
