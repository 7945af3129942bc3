import pytest

from support.judges import make_subject


@pytest.fixture
def subject(tmp_path):
    return make_subject(tmp_path)
