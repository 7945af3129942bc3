"""Suites' reports, in the shapes that their runners give them."""

import os
import subprocess
from pathlib import Path

import pytest

from fairpatch import presets
from fairpatch.grader.formats import read_statuses
from support.toy import write

TAPE = """\
TAP version 13
# parses flags
ok 1 should be equal
not ok 2 should be equal
  ---
    expected: |-
      ok 9 quoted in a message
  ...
ok 3 later # SKIP
# parses numbers
ok 4 should be equal

1..4
# tests 4
"""

NODE = """\
TAP version 13
# Subtest: parse
    # Subtest: flags
    ok 1 - flags
      ---
      duration_ms: 0.4
      ...
    # Subtest: issue \\#7
    not ok 2 - issue \\#7
    1..2
not ok 1 - parse
# printed by the project
# Subtest: flags
ok 2 - flags # TODO
"""

MOCHA = (
    "1..3\r\nok 1 parse flags\r\nnot ok 2 parse numbers\r\n  okay is not 1\r\nok 3 parse dates # SKIP -\r\n"
)

GO = """\
{"Action":"run","Package":"shelf","Test":"TestA"}
{"Action":"output","Package":"shelf","Test":"TestB","Output":"--- PASS: TestB"}
{"Action":"pass","Package":"shelf","Test":"TestA"}
{"Action":"skip","Package":"shelf","Test":"TestA/slow"}
FAIL shelf/other [build failed]
{"Action":"fail","Package":"shelf","Test":"TestB"}
{"Action":"fail","Package":"shelf"}
"""

JUNIT = """\
<testsuite>
  <testcase classname="a.B" name="passes"><system-out>failure</system-out></testcase>
  <testcase classname="a.B" name="fails"><failure message="1 != 2"/></testcase>
  <testcase classname="a.B" name="errs"><error/></testcase>
  <testcase classname="a.B" name="skips"><skipped/></testcase>
  <testcase name="unbuilt" status="notrun"/>
</testsuite>
"""

CARGO = """\
     Running unittests src/lib.rs (/home/target/debug/deps/shelf-0a1b2c)
test names::joins ... ok
test names::prints ... from a child process
ok
test names::slow ... ignored, takes a minute
test names::splits ... FAILED

failures:

test names::quoted ... ok
test result: FAILED. 2 passed; 1 failed
     Running tests/api.rs (/home/target/debug/deps/api-3d4e5f)
test names::joins ... ok
   Doc-tests shelf
test src/lib.rs - locate (line 12) ... ok
"""


def read(form, *reports):
    return read_statuses(form, [report.encode() for report in reports])


def test_tape_assertions_are_named_by_their_test_and_repeat():
    assert read("tap", TAPE) == {
        "parses flags::should be equal": "passed",
        "parses flags::should be equal #2": "failed",
        "parses flags::later": "skipped",
        "parses numbers::should be equal": "passed",
    }


@pytest.mark.parametrize(
    ("excused", "status"),
    [([], "failed: flags::threw"), (["other::x"], "failed: flags::threw"), (["flags::pinned"], "passed")],
)
def test_tape_assertion_that_runs_only_on_failure_fails_its_test(excused, status):
    report = (
        b"# flags\nok 1 set\nnot ok 2 threw\n# dates\nok 3 set\n\n1..3\n# tests 3\n# pass  2\n# fail  1\n"
    )
    statuses = read_statuses("tap", [report], ["flags::set", "dates::set"], excused)
    assert (statuses["flags::set"], statuses["dates::set"]) == (status, "passed")


def test_node_subtests_are_named_by_what_encloses_them():
    assert read("tap", NODE) == {
        "parse::flags": "passed",
        "parse::issue \\#7": "failed",
        "parse": "failed",
        "flags": "skipped",
    }


def test_mocha_tests_keep_their_titles():
    assert read("tap", MOCHA) == {
        "parse flags": "passed",
        "parse numbers": "failed",
        "parse dates": "skipped",
    }


AVA = """\
TAP version 13
# warm up
#   hook 1798516170488
ok 1 - first
#   took 0.39

#   ok 9 logged
not ok 2 - a::second
#   steady
  ---
    message: |-
      ok 8 quoted in a message
  ...
ok 3 - third
# beforeEach hook for fourth
ok 4 - fourth

1..4
# tests 4
# pass 3
# fail 1
"""


def test_ava_logs_and_hooks_are_no_part_of_an_id():
    assert read("tap", AVA) == {
        "first": "passed",
        "a::second": "failed",
        "third": "passed",
        "fourth": "passed",
    }


def test_ava_ids_of_a_released_lock_still_match():
    locked = [
        "hook 17::first",
        "ok 9 logged::a::second",
        "steady::third",
        "beforeEach hook for fourth::fourth",
    ]
    statuses = read_statuses("tap", [AVA.encode()], [*locked, "steady::gone"])
    assert statuses == dict(zip(locked, ["passed", "failed", "passed", "passed"], strict=True))


@pytest.mark.parametrize("odd", ["\x1b", "\x00", "\ufffe", "&#x1B;", "&#0;", "&#xD800;", "&#xFFFE;"])
def test_character_that_xml_forbids_leaves_the_report_readable(odd):
    report = f"""<?xml version="1.0" encoding="UTF-8"?>
        <testsuite><testcase name="é&#xE9;&#9;&amp;#1;"/><testcase name="a{odd}"/>
        <testcase name="b"><failure>{odd}[31m</failure></testcase></testsuite>"""
    assert read("junit", report) == {"éé\t&#1;": "passed", "a\ufffd": "passed", "b": "failed"}


def test_go_result_behind_output_with_no_line_end_counts():
    report = """{"Action":"run","Package":"a","Test":"TestA"}
{"Action":"output","Package":"a","Test":"TestA","Output":"refused--- PASS: TestA (0.00s)\\n"}
{"Action":"output","Package":"a","Test":"TestA","Output":"quoted --- FAIL: TestB (0.00s)\\n"}"""
    assert read("go-json", report) == {"a::TestA": "passed"}


def test_go_events_count_and_its_output_does_not():
    assert read("go-json", GO) == {
        "shelf::TestA": "passed",
        "shelf::TestA/slow": "skipped",
        "shelf::TestB": "failed",
    }


@pytest.mark.parametrize(
    ("form", "report"),
    [
        ("go-json", "FAIL\tshelf [build failed]"),
        ("go-json", '{"Action": "output", "Output": "FAIL\\tshelf [setup failed]\\n"}'),
        ("junit", '<testcase classname="Test suite failed to run" name="a.js"><error>No</error></testcase>'),
    ],
)
def test_file_or_package_that_does_not_load_is_listed(form, report):
    assert [*read(form, report).values()] == ["error: collection failure"]


def test_junit_case_passes_only_if_it_ran_clean():
    assert read("junit", JUNIT) == {
        "a.B::passes": "passed",
        "a.B::fails": "failed: 1 != 2",
        "a.B::errs": "error",
        "a.B::skips": "skipped",
        "unbuilt": "skipped",
    }


def test_later_pass_does_not_undo_a_failure():
    assert read("junit", JUNIT, '<testcase classname="a.B" name="errs"/>')["a.B::errs"] == "error"


@pytest.mark.parametrize("report", ["<testsuite>", '<!DOCTYPE a [<!ENTITY b "c">]><a/>'])
def test_unreadable_junit_is_refused(report):
    with pytest.raises(ValueError, match=r"not XML|document type"):
        read("junit", report)


def test_cargo_output_becomes_tap_without_hashes_or_line_numbers(tmp_path):
    write(tmp_path, {"cargo": f"#!/bin/sh\ncat <<'END'\n{CARGO}END\nexit 101\n"})
    (tmp_path / "cargo").chmod(0o755)
    tool = Path(presets.__file__).parent / "templates/presets/rust/tools/cargo-tap"
    done = subprocess.run(
        ["bash", tool, "tap"], env={"PATH": f"{tmp_path}:{os.defpath}"}, capture_output=True
    )
    assert done.returncode == 101
    assert read_statuses("tap", [done.stdout]) == {
        "shelf src/lib.rs::names::joins": "passed",
        "shelf src/lib.rs::names::prints": "passed",
        "shelf src/lib.rs::names::slow": "skipped",
        "shelf src/lib.rs::names::splits": "failed",
        "api tests/api.rs::names::joins": "passed",
        "shelf doc::src/lib.rs - locate": "passed",
    }
