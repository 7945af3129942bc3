import pytest


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """These tests are about what the cache holds, so each starts with an empty one."""
    monkeypatch.setenv("FAIRPATCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"
