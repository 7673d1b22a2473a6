from pathlib import Path

import pytest


@pytest.fixture
def make(tmp_path, monkeypatch):
    """Writes files, empty unless text is given, in a new current folder."""
    monkeypatch.chdir(tmp_path)

    def make(*names, text=""):
        for path in map(Path, names):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode() if isinstance(text, str) else text)
        return names[0]

    return make
