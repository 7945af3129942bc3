"""A traced run records each call and its reply as data."""

import json

import pytest

from fairpatch.model.run import Observations
from support import toy
from support.runs import grading

PROBE = """\
import os, time

def evaluate(code):
    return eval(code)
"""

HIDDEN = r"""
import pytest

pytestmark = pytest.mark.keeps

def test_both_sides(app, starter):
    app.call("probe.py", "evaluate", "[1, b'a']", timeout=9).value.clear()
    starter.run(["sh", "-c", "cat; echo e >&2; exit 3"], "hi", env={"N": 1})
    app.serve(["python3", "-m", "http.server", "--bind=127.0.0.1", "{port}"])

@pytest.mark.parametrize("code", ["int('x')", "misspelt", "os._exit(1)"])
def test_no_value(app, code):
    app.call("probe.py", "evaluate", code)

def test_hang(app):
    app.call("probe.py", "evaluate", "time.sleep(60)", timeout=0.1)

def test_unprintable(app):
    app.call("probe.py", "evaluate", "{}[10**5000]")

FOLDERS = []

@pytest.mark.parametrize("case", [1, 2])
def test_folder_of_a_service(app, shared_path, case):
    app.serve(["python3", "-m", "http.server", "--bind=127.0.0.1", "{port}"])
    FOLDERS.append(shared_path)
    app.run(["test", "-d", FOLDERS[0]])

def test_odd_values(app):
    for code in ["'\\ud800'", "[float('nan')]", "eval('[' * 190 + ']' * 190)", "'x' * 10**6", "'x' * 10**6 + 'y'"]:
        app.call("probe.py", "evaluate", code)

def test_many(app, starter):
    for role in [starter] * 150 + [app]:
        role.call("probe.py", "evaluate", "1")
"""


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    files = {"tests/probe.py": PROBE, "tests/test_locate.py": HIDDEN}
    with grading(toy.make_task(tmp_path_factory.mktemp("toy"), suite=False, files=files)) as grade:
        seen = grade(trace=True).observations
    assert Observations.model_validate_json(seen.model_dump_json()) == seen
    return {
        test: [call for case in cases.values() for call in case.calls] for test, cases in seen.cases.items()
    }


def test_calls_to_both_sides_are_recorded_in_order_as_they_were_made(calls):
    called, ran, served = (call.model_dump(exclude_defaults=True) for call in calls["test_both_sides"])
    assert called == {
        "side": "submission",
        "how": "call",
        "probe": "probe.py",
        "function": "evaluate",
        "args": ["[1, b'a']"],
        "kwargs": {"timeout": 9},
        "reply": {"kind": "returned", "value": [1, {"$bytes": "YQ=="}]},
    }
    assert ran == {
        "side": "starter",
        "how": "run",
        "args": [["sh", "-c", "cat; echo e >&2; exit 3"]],
        "kwargs": {"stdin": "hi", "env": {"N": "1"}},
        "reply": {"kind": "exited", "status": 3, "stdout": {"$bytes": "aGk="}, "stderr": "e\n"},
    }
    assert (served["how"], served["args"][0][-1], served["reply"]["kind"]) == ("serve", "{port}", "serving")


def test_refusal_slip_crash_and_hang_are_told_apart(calls):
    replies = [call.reply for call in calls["test_no_value"] + calls["test_hang"]]
    assert [(reply.kind, reply.type, reply.slip) for reply in replies] == [
        ("raised", "ValueError", False),
        ("raised", "NameError", True),
        ("crash", "", False),
        ("hang", "", False),
    ]


def test_error_whose_message_cannot_be_shown_is_still_raised(calls):
    assert [(call.reply.kind, call.reply.type) for call in calls["test_unprintable"]] == [
        ("raised", "KeyError")
    ]


def test_shared_folder_lasts_as_long_as_a_service(calls):
    assert [call.reply.status for call in calls["test_folder_of_a_service"] if call.how == "run"] == [0, 0]


def test_values_that_strict_json_cannot_hold_stay_apart(calls):
    surrogate, nan, deep, long, longer = (call.reply.value for call in calls["test_odd_values"])
    assert (json.loads(surrogate["$json"]), nan) == ("\ud800", {"$json": "[NaN]"})
    assert deep == {"$json": "[" * 190 + "]" * 190}
    assert long["$sha256"] != longer["$sha256"]


def test_many_calls_to_one_side_do_not_crowd_out_the_other(calls):
    assert [call.side for call in calls["test_many"]] == ["starter"] * 100 + ["submission"]
