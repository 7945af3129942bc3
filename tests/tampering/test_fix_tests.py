from dataclasses import replace
from types import SimpleNamespace

import pytest

from fairpatch.model.errors import CannotRun
from fairpatch.model.options import RunOptions
from fairpatch.model.run import Observations, Run
from fairpatch.model.subject import Flaw
from fairpatch.runtimes.runner import open_runner
from fairpatch.task import Task
from fairpatch.workflows.adapters.own_subject import subject_of
from fairpatch.workflows.steps.fix_tests import fix_test_notes
from support import toy
from support.runs import made_up_subject


@pytest.fixture
def subject():
    return made_up_subject(flaw=Flaw(upstream=b"fix", fix_tests=b"tests"), suite_command="pytest")


def note(subject, before, after):
    runs = [
        Run(
            candidate="survey",
            outcome="reject",
            detail="git's\nwords",
            observations=Observations(suite=suite),
        )
        for suite in (before, after)
    ]
    return fix_test_notes(subject, SimpleNamespace(run=lambda *_: runs))


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (
            {"a": "failed: no", "b": "passed"},
            {"a": "passed", "b": "passed"},
            "1 test that the starter does not",
        ),
        ({"a": "passed"}, {"a": "passed"}, "do not tell the starter from upstream"),
        ({"a": "failed: no"}, {"a": "failed: no"}, "do not tell the starter from upstream"),
        ({}, {"a": "passed"}, "a does not even start"),
        ({}, {}, "could not be run here: git's words."),
    ],
)
def test_the_note_says_what_the_two_runs_show(subject, before, after, words):
    [text] = note(subject, before, after)

    assert words in text


def test_an_error_becomes_a_note(subject):
    def fail(*_):
        raise CannotRun("The engine went away.", "Start it.")

    [text] = fix_test_notes(subject, SimpleNamespace(run=fail))

    assert text.endswith("could not be run here: The engine went away.")


def test_nothing_is_run_without_the_fixs_tests_or_a_suite(subject):
    assert fix_test_notes(replace(subject, flaw=Flaw(upstream=b"fix")), None) == []
    assert fix_test_notes(replace(subject, suite_command=""), None) == []


@pytest.mark.docker
def test_the_toys_flaw_reproduces(tmp_path):
    with open_runner(RunOptions("docker")) as runner:
        [text] = fix_test_notes(subject_of(Task.open(toy.make_task(tmp_path)), runner), runner)

    assert text.startswith("The flaw seems to reproduce here")
    assert text.endswith("tests.test_escape::test_parent_folder_is_refused.")
