import pytest


@pytest.fixture(autouse=True)
def cache(own_cache):
    """These tests are about what the cache holds, so each starts with an empty one."""
    return own_cache
