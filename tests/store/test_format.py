import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

from speakerid import Recognizer
from speakerid.store.format import FORMAT_VERSION

FIXTURES = Path(__file__).parent / "fixtures"
SCHEMA = "SELECT type, name, sql FROM sqlite_master ORDER BY name"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_store_of_each_format_opens_whole(version, samples, tmp_path, whole):
    path = shutil.copy(FIXTURES / f"format-{version}.db", tmp_path)
    assert whole(path) == {"cori": 2, "Jöhn / 约翰": 1, "linda": 1}
    with Recognizer(path) as recognizer:
        for folder, name in {"cori": "cori", "john": "Jöhn / 约翰", "linda": "linda"}.items():
            assert recognizer.identify(samples / f"test/{folder}/3.flac").candidates[0].speaker == name
        assert [each.file for each in recognizer.recordings("linda")] == ["audio/test/linda/2.flac"]
        recognizer.export(tmp_path / "out")
        again = recognizer.enroll("cori", samples / "test/cori")
    assert (again.added, again.repeated) == (1, 2)
    kept, original = tmp_path / "out/0003/0001.flac", samples / "test/linda/2.flac"
    np.testing.assert_array_equal(soundfile.read(kept)[0], soundfile.read(original)[0])


def test_the_schema_changes_only_with_the_version(store, sql, tmp_path):
    fixture = shutil.copy(FIXTURES / f"format-{FORMAT_VERSION}.db", tmp_path)
    assert sql(store, SCHEMA) == sql(fixture, SCHEMA)
    assert sql(store, "PRAGMA user_version") == sql(fixture, "PRAGMA user_version") == [(FORMAT_VERSION,)]


def test_every_column_is_documented(store, sql, samples):
    rows = (samples.parent / "docs/store.md").read_text(encoding="utf-8").splitlines()
    for (table,) in sql(store, "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"):
        (row,) = (row for row in rows if row.startswith(f"| `{table}` |"))
        assert all(f"`{column}`" in row for (column,) in sql(store, "SELECT name FROM pragma_table_info(?)", table))
