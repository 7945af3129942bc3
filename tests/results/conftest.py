import pytest


@pytest.fixture
def job(tmp_path):
    return tmp_path / "jobs" / "first"
