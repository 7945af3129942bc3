import pytest

from support.judges import make_subject


@pytest.fixture
def subject(tmp_path):
    return make_subject(tmp_path)


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """A cache that no other test has filled: ports, and so cache keys, are used again."""
    monkeypatch.setenv("FAIRPATCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"
