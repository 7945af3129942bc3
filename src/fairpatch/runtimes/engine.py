"""The connection to a Docker engine."""

from collections.abc import Iterator
from contextlib import contextmanager

import docker
from docker.errors import APIError, DockerException
from requests import RequestException
from urllib3.exceptions import HTTPError

from fairpatch.model.errors import CannotRun

_API_SECONDS = 300
_START_IT = "Start Docker (`fairpatch doctor` tells what is missing), and run the command again."


@contextmanager
def engine_errors() -> Iterator[None]:
    try:
        yield
    except APIError as error:
        raise CannotRun(
            f"The Docker engine refused: {error.explanation}", "Run `fairpatch doctor`."
        ) from error
    except (DockerException, RequestException, HTTPError, ConnectionError) as error:
        raise CannotRun(f"The Docker engine does not answer: {error}", _START_IT) from error


def connect() -> docker.APIClient:
    with engine_errors():
        api: docker.APIClient = docker.from_env(timeout=_API_SECONDS, max_pool_size=64).api
        api.ping()
    return api
