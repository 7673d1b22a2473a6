import pytest

from speakerid.embedding import encoder


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """An empty folder for rewritten graphs, and no model loaded."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    encoder._load.cache_clear()
    return tmp_path / "cache" / "speakerid"
