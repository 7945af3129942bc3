"""`call` in the languages that have a driver, on this machine's toolchains and through the grader's own channel."""

import contextlib
import functools
import math
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from fairpatch.grader.faults import Fault
from fairpatch.grader.words import Words
from fairpatch.grader.workspace import build_project
from fairpatch.rendering import render
from support.languages import DATA
from support.workers import with_drivers

SAMPLES = YAML(typ="safe").load(DATA / "calls.yaml")
ANY_DATA = [".go", ".java", ".php", ".rb"]


@pytest.fixture(scope="module")
def app_for(tmp_path_factory):
    with contextlib.ExitStack() as stack:

        @functools.cache
        def app_for(suffix):
            sample, root = SAMPLES[suffix], tmp_path_factory.mktemp("worker")
            scaffold = render(f"presets/{sample['language']}/scaffold/probe{suffix}.j2", module=None)
            named = {"probe": sample["probe"], "probe_test": sample["program"], "probe_new": scaffold}
            probes = {name + suffix: text for name, text in named.items()}
            return stack.enter_context(with_drivers(root, sample["language"], sample["project"], probes))

        yield app_for


@pytest.fixture
def call(app_for, suffix):
    return functools.partial(app_for(suffix).call, f"probe{suffix}")


@pytest.fixture
def echo(call, suffix):
    return lambda value: call(SAMPLES[suffix].get("echo", "echo"), value).value


@pytest.mark.compilers
@pytest.mark.parametrize("suffix", SAMPLES)
def test_text_crosses_whole(echo, suffix):
    # Rust's strings are UTF-8, Java's are any UTF-16, and the others' are any bytes.
    odd = {".rs": "", ".java": "\ud800"}.get(suffix, "\udcff")
    for text in ("", f"a b\n\0é😀{odd}", "x" * 10**6):
        assert echo(text) == text


@pytest.mark.compilers
@pytest.mark.parametrize("suffix", ANY_DATA)
def test_plain_data_crosses_whole(echo):
    value = [None, True, False, -(2**62), 0.1, -math.inf, [], {"a": [{"": 1}]}]
    assert repr(echo(value)) == repr(value)


@pytest.mark.compilers
@pytest.mark.parametrize("suffix", [*ANY_DATA, ".rs"])
def test_arguments_take_the_types_of_the_parameters(call, suffix):
    raw = "\udcff" if suffix in (".php", ".rb") else b"\xff"
    expected = [-3, [["a"], raw]] if suffix == ".rs" else [-3, ["a"], raw]
    assert call("typed", -3, ["a"], b"\xff").value == expected


@pytest.mark.compilers
@pytest.mark.parametrize(
    ("suffix", "args"),
    [
        *((suffix, [1]) for suffix in SAMPLES),
        *((suffix, [2**70, [], b""]) for suffix in (".go", ".java", ".php", ".rs")),
        *((suffix, [1, "a", b""]) for suffix in (".go", ".java", ".php", ".rs")),
    ],
)
def test_wrong_arguments_are_no_refusal(call, suffix, args):
    with pytest.raises(Fault, match=r"calls it wrongly|Too few|must be of type|wrong number"):
        call("echo" if suffix in (".c", ".cpp") else "typed", *args)


@pytest.mark.compilers
@pytest.mark.parametrize(
    ("suffix", "function"),
    [(suffix, name) for suffix in SAMPLES for name in [*SAMPLES[suffix]["outcomes"], "none"]],
)
def test_outcome_is_told_and_the_next_call_is_answered(call, echo, suffix, function):
    try:
        result = call(function, "x")
        kind = "refused" if result.refused else "slip" if result.raised else "value"
        outcome = [kind, result.raised.type if result.raised else result.value]
    except Fault as fault:
        outcome = ["fault", fault.kind]
    assert outcome == SAMPLES[suffix]["outcomes"].get(function, ["fault", "load"])
    assert echo("next") == "next"


@pytest.mark.compilers
@pytest.mark.parametrize("suffix", [".c"])
def test_bytes_have_nothing_after_them_to_read(call, echo):
    assert echo(b"\0\xff") == b"\0\xff"
    assert echo(b"") == b""
    for data in (b"x", b""):
        with pytest.raises(Fault, match="heap-buffer-overflow"):
            call("last", data)


@pytest.mark.compilers
@pytest.mark.parametrize("suffix", SAMPLES)
def test_probe_that_is_a_program_is_run(app_for, suffix):
    assert app_for(suffix).run([f"probe_test{suffix}", "a b"]).text == "a b"


@pytest.mark.compilers
def test_author_is_told_which_of_call_and_run_a_probe_takes(app_for):
    with pytest.raises(Fault, match="has a main function"):
        app_for(".go").call("probe_test.go", "use")
    with pytest.raises(Fault, match="has no main function"):
        app_for(".go").run(["probe.go"])


@pytest.mark.compilers
@pytest.mark.parametrize("suffix", SAMPLES)
def test_scaffolded_probe_answers_as_it_is(app_for, suffix):
    function = "invoke" if suffix in (".php", ".rs") else "use"
    assert app_for(suffix).call(f"probe_new{suffix}", function, "x").value == "x"


@pytest.mark.compilers
def test_building_a_probe_leaves_nothing_in_the_project(app_for):
    assert sorted(path.name for path in app_for(".go").folder.iterdir()) == ["go.mod", "internal"]


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary()


@given(st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner)))
def test_words_spell_any_plain_data(value):
    assert repr(Words().reply(f"value {Words().spell(value)}\n".encode())) == repr({"value": value})


@pytest.mark.parametrize(
    "line", [b"", b"value", b"value l99999999999 n", b"value s0", b"value d00", b"value \xff"]
)
def test_forged_reply_is_unreadable(line):
    with pytest.raises(ValueError, match=r"no value|hexadecimal|ascii"):
        Words().reply(line)


@pytest.mark.compilers
@pytest.mark.parametrize(
    ("suffix", "base"), [(".java", "Exception"), (".php", "LogicException"), (".rb", "StandardError")]
)
def test_exception_is_also_of_its_base_classes(call, base):
    raised = call("refuse", "x").raised
    assert (raised.is_a(base), raised.is_a(raised.type), raised.is_a("TypeError")) == (True, True, False)


C_PROBE = """#include <stdio.h>
#include <stdlib.h>
int guard(void);
int check(const char *input, size_t size, FILE *output) {
    return guard() || system("ls -l /proc/self/fd > open && ! grep pipe: open");
}
"""


@pytest.mark.compilers
def test_c_worker_shares_neither_names_nor_pipes_with_the_project(tmp_path):
    project = {"a.c": "int check(void) { return 0; }\nint guard(void) { return check(); }\n"}
    with with_drivers(tmp_path, "c", project, {"probe.c": C_PROBE, "other/probe.c": C_PROBE}) as app:
        assert app.call("probe.c", "check", "").value == ""
        with pytest.raises(ValueError, match=r"tests/probe\*\.c"):
            app.call("other/probe.c", "check", "")


@pytest.mark.compilers
def test_rust_worker_shares_no_pipe_with_a_program(app_for):
    assert "pipe:" not in app_for(".rs").call("probe.rs", "descriptors").value


@pytest.mark.compilers
def test_rust_program_that_is_no_longer_built_is_gone(app_for):
    role = app_for(".rs").role
    (program := role.home / "target/debug/old").touch()
    with mock.patch("fairpatch.grader.processes.sweep"):
        build_project(role)
    assert (program.exists(), any(program.parent.glob("*.rlib"))) == (False, True)
