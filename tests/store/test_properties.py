import math
import random
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import example, given, settings
from hypothesis import strategies as st

from speakerid import Recognizer
from speakerid._support.names import clean_name, name_key
from speakerid.audio.decode import load
from speakerid.errors import EnrollmentError, SpeakerError, SpeakerIdError, StoreError

NAMES = st.sampled_from(["ada", "Ada", "bob", "声"])
CLIPS = ["cori/1", "john/2", "linda/2"]
STEPS = st.one_of(
    st.tuples(st.just("enroll"), NAMES, st.sampled_from(CLIPS)),
    st.tuples(st.just("rename"), NAMES, NAMES),
    st.tuples(st.just("remove"), NAMES, st.sampled_from([None, *CLIPS])),
)


def expected_after(held, action, name, other):
    """What a dictionary of sets does with a step; None if it must be refused."""

    def clashes(new):
        return any(known != name and known.lower() == new.lower() for known in held)

    rest = {known: clips for known, clips in held.items() if known != name}
    if action == "enroll":
        taken = any(other in clips for clips in rest.values())
        return None if clashes(name) or taken else rest | {name: held.get(name, set()) | {other}}
    if name not in held:
        return None
    if action == "rename":
        return None if clashes(other) else rest | {other: held[name]}
    if other is not None and other not in held[name]:
        return None
    left = held[name] - {other} if other else set()
    return rest | {name: left} if left else rest


@settings(max_examples=15)
@given(steps=st.lists(STEPS, min_size=6, max_size=12))
def test_any_history_gives_the_store_that_enrolling_afresh_would(samples, whole, steps):
    files, held = {clip: str(samples / f"test/{clip}.flac") for clip in CLIPS}, {}
    with tempfile.TemporaryDirectory() as folder, Recognizer(path := Path(folder, "a.db")) as recognizer:
        for action, name, other in [("enroll", "ada", CLIPS[0]), ("enroll", "bob", CLIPS[1]), *steps]:
            expected = expected_after(held, action, name, other)
            try:
                if action == "remove":
                    numbers = {each.file: each.number for each in recognizer.recordings(name)}
                    recognizer.remove(name, recording=other and numbers.get(files[other], -1))
                else:
                    getattr(recognizer, action)(name, files.get(other, other))
            except (SpeakerError, EnrollmentError):
                assert expected is None
            else:
                held = expected
            assert whole(path) == {name: len(clips) for name, clips in held.items()}
        with Recognizer() as fresh:
            for name, clips in reversed(held.items()):
                fresh.enroll(name, [files[clip] for clip in sorted(clips)])
            assert not held or recognizer.identify(files[CLIPS[2]]) == fresh.identify(files[CLIPS[2]])


def test_any_damage_gives_an_answer_or_our_error(samples, tmp_path):
    sound, path = tmp_path / "sound.db", tmp_path / "damaged.db"
    clip = load(samples / "test/cori/1.flac")[:24_000]
    with Recognizer(sound, classifier="gmm-ubm") as recognizer:
        recognizer.enroll("a", samples / "test/cori/2.flac")
        recognizer.enroll("b", samples / "test/john/2.flac")
    original, chance, refusals = sound.read_bytes(), random.Random(0), 0
    tables = [
        offset for offset, byte in enumerate(original[: 13 * 4096]) if byte and offset % 4096 not in range(99, 2000)
    ]
    for _ in range(150):
        damaged = bytearray(original)
        for offset in chance.sample(tables, 4):
            damaged[offset] = chance.randrange(256)
        path.write_bytes(damaged)
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        with Recognizer(path, jobs=1) as recognizer:
            with suppress(SpeakerIdError):
                assert math.isfinite(recognizer.identify(clip, sample_rate=16_000).probability)
            with suppress(SpeakerIdError):
                recognizer.recordings("a")
                recognizer.export(tmp_path / "out")
            before = path.read_bytes()
            try:
                recognizer.remove("b")
            except (StoreError, SpeakerError) as error:
                assert "removal is done" in str(error) or path.read_bytes() == before
                refusals += 1
    assert 10 < refusals < 150


@settings(max_examples=12)
@given(texts=st.lists(st.text(max_size=8), min_size=1, max_size=3))
@example(
    texts=["../../up", "=1+1", "'=1+1", 'a,"b";c|d', "007", "# no", "speaker", "CON", "سارا‌جان", "é" * 200, "\ufeffx"]
)
def test_an_export_comes_back_with_the_same_names_and_answers(samples, texts):
    names, clips = {}, sorted(samples.glob("test/*/*.flac"))
    for text in ["plain", *texts]:
        with suppress(SpeakerError):
            names[name_key(text)] = clean_name(text)
    with tempfile.TemporaryDirectory() as folder, Recognizer() as first, Recognizer() as second:
        for number, name in enumerate(names.values()):
            loudness = [0.3, 5.0, 1e-3][number % 3] * (1 + number / 50)
            first.enroll(name, load(clips[number % len(clips)]) * loudness, sample_rate=17_000)
        assert first.export(Path(folder, "out")) == len(names)
        assert [path.name for path in Path(folder).iterdir()] == ["out"]
        second.enroll_corpus(Path(folder, "out"))
        assert second.speakers() == first.speakers()
        assert second.identify(clips[4], top=20) == first.identify(clips[4], top=20)
        assert not any(each.added for each in first.enroll_corpus(Path(folder, "out")))
