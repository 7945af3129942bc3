"""A real server and a real model. The model is far too small to judge: this tests the plumbing alone."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from functools import partial

import pytest
import requests

from fairpatch.model.judge import Judge
from fairpatch.panels.calls import Call
from fairpatch.panels.providers import Request
from fairpatch.panels.replies import Ballot, parse, schema_of
from support.judges import bench_of

# Left to itself so small a model may never stop, so its reason and quotes are bounded.
SCHEMA = schema_of(Ballot)
SCHEMA["properties"]["reason"]["maxLength"] = 40
SCHEMA["properties"]["quotes"]["maxItems"] = 0
# Tiny, since the model is slow. "okay" is no verdict, so a valid reply shows that the schema was enforced.
PROMPT = 'Repeat this exactly: {"reason": "It is clear.", "quotes": [], "verdict": "okay"}'
REQUEST = Request("verdict", 1, "Answer briefly.", PROMPT, SCHEMA)


@contextmanager
def llama_server(log, *flags):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    argv = ["llama-server", "-m", os.environ["FAIRPATCH_TEST_MODEL"], "--host", "127.0.0.1", "--port", port]
    # One thread: two wait on each other for minutes when the machine is busy.
    argv += ["-c", 2048, "-np", 1, "-t", 1, "--offline", "--temp", 0, *flags]
    url = f"http://127.0.0.1:{port}"
    with log.open("w") as output, subprocess.Popen(map(str, argv), stdout=output, stderr=output) as server:
        try:
            while not healthy(url):
                assert server.poll() is None, log.read_text()
                time.sleep(0.1)
            yield url
        finally:
            server.kill()


def healthy(url):
    with suppress(requests.ConnectionError):
        return requests.get(f"{url}/health", timeout=60).ok
    return False


@pytest.mark.model
@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_real_server_gives_a_valid_verdict(tmp_path, own_cache, provider):
    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA))
    # llama.cpp's messages route ignores a request's schema, and takes one fixed schema instead.
    fixed = ["--no-jinja", "--chat-template", "chatml", "--json-schema-file", tmp_path / "schema.json"]
    flags, route = (["--jinja"], "/v1") if provider == "openai" else (fixed, "")
    with llama_server(tmp_path / "server.log", *flags) as url:
        judge = Judge(
            name="smol", provider=provider, model="smol", base_url=url + route, max_output_tokens=200
        )
        caller = bench_of(tmp_path, judge).caller()
        (answer,) = caller.ask([Call(judge, REQUEST, partial(parse, shape=Ballot), stand_in=None)])
    assert isinstance(answer, Ballot), answer
    assert caller.usage()[0].output_tokens > 10
