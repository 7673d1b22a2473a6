import os
import stat

import pytest

from speakerid import Recognizer

NAME = "Zebedee Quixote"


def slices(blob):
    return {part for start in range(300, len(blob) - 32, 499) if len(set(part := blob[start : start + 32])) > 16}


def on_disk(store):
    return b"".join(path.read_bytes() for path in store.parent.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
@pytest.mark.parametrize("touched", [False, True])
def test_only_the_owner_can_read_a_store_or_an_export(tmp_path, samples, touched):
    path, umask = tmp_path / "a.db", os.umask(0)
    try:
        if touched:
            path.touch()
        with Recognizer(path) as recognizer:
            recognizer.enroll("cori", samples / "test/cori/1.flac")
            recognizer.export(tmp_path / "out")
    finally:
        os.umask(umask)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert stat.S_IMODE((tmp_path / "out").stat().st_mode) == 0o700


def test_remove_leaves_no_byte_and_no_influence(store, samples, sql, tmp_path):
    clip = samples / "test/john/1.flac"
    with Recognizer(store) as recognizer, Recognizer(tmp_path / "never.db") as never:
        recognizer.rename("john", NAME)
        recognizer.enroll(NAME, samples / "test/john/2.flac")
        recognizer.gallery().model(narrowband=True)
        blobs = sql(store, "SELECT flac FROM audio JOIN recordings ON id = recording WHERE speaker = 2")
        blobs += sql(store, "SELECT arrays FROM summaries WHERE speaker = 2")
        digests = sql(store, "SELECT digest FROM recordings WHERE speaker = 2")
        traces = {part for (blob,) in blobs for part in list(slices(blob))[:30]} | {d.encode() for (d,) in digests}
        traces |= {NAME.encode(), NAME.lower().encode(), b"john/"}
        before = on_disk(store)
        assert sum(trace in before for trace in traces) > 0.9 * len(traces) > 100

        recognizer.remove(NAME)
        after = on_disk(store)
        assert not [trace for trace in traces if trace in after]
        assert sql(store, "SELECT count(*) FROM models") == [(0,)]

        for name in ("cori", "linda"):
            never.enroll(name, samples / "enroll" / name)
        assert recognizer.identify(clip) == never.identify(clip)


def test_removing_one_recording(store, samples, sql):
    clip = samples / "test/john/1.flac"
    with Recognizer(store) as recognizer:
        expected = recognizer.identify(clip)
        recognizer.enroll("john", samples / "test/cori/1.flac")
        assert recognizer.identify(clip) != expected
        number = recognizer.recordings("john")[-1].number
        ((flac,),) = sql(store, "SELECT flac FROM audio WHERE recording = ?", number)
        recognizer.remove("john", recording=number)
        assert recognizer.identify(clip) == expected
    after = on_disk(store)
    assert not [trace for trace in {*slices(flac), b"test/cori"} if trace in after]


@pytest.mark.parametrize("in_memory", [False, True])
def test_a_large_enrollment_waits_on_no_disk_but_the_stores(tmp_path, samples, monkeypatch, in_memory):
    monkeypatch.setattr("speakerid.enrollment.commit.IN_MEMORY_BYTES", 1)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    with Recognizer(None if in_memory else tmp_path / "a.db") as recognizer:
        assert recognizer.enroll("cori", samples / "test/cori").added == 3
    assert [path.name for path in tmp_path.iterdir()] == ([] if in_memory else ["a.db"])
