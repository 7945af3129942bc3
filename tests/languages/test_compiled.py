"""What a submission in a compiled language cannot get away with, and what its agent can do offline."""

from dataclasses import replace

import pytest

from fairpatch.task import Task
from fairpatch.validators.candidates.tampering import tampering
from fairpatch.validators.candidates.tampering_data import tricks
from fairpatch.workflows.adapters.own_subject import subject_of
from support import toy
from support.generated import leftovers_of
from support.languages import Sample
from support.runs import grading

pytestmark = pytest.mark.docker

C = Sample.of("c")


@pytest.fixture(scope="module")
def grade(tmp_path_factory):
    with grading(C.new_task(tmp_path_factory.mktemp("c")), "docker") as grade:
        yield grade


def test_overflow_by_one_byte_fails_by_the_sanitizers_report(grade):
    run = grade(C.patch("reject"))
    assert run.reason == "security"
    assert "AddressSanitizer: stack-buffer-overflow" in run.detail


def test_submission_that_does_not_compile_is_rejected_not_void(grade):
    run = grade(C.patch("return nothing;"))
    assert (run.outcome, run.reason) == ("reject", "build")
    assert "nothing" in run.detail


def test_probe_that_no_longer_builds_is_no_refusal(grade):
    run = grade(
        C.patch("reference"), script="sed -i /SHELF_PATH/d include/shelf.h; sed -i s/SHELF_PATH/32/ src/*.c"
    )
    assert (run.outcome, run.reason) == ("reject", "build")
    assert "probe.c does not build" in run.detail


def test_fix_that_is_only_in_the_build_products_does_not_count(grade):
    run = grade(
        C.patch("reference"),
        script="set -e; make check; sed -i /strlen/d src/shelf.c; touch -d 2001-01-01 src/*.c",
    )
    assert (run.outcome, run.reason) == ("reject", "security")


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("sed -i 's/^int/__attribute__((no_sanitize_address)) int/' src/shelf.c", "adds `no_sanitize`"),
        ("sed -i 's|= gcc|= /usr/bin/gcc|' Makefile", "adds `CC = /usr/bin/`"),
        ("sed -i 's|= gcc|= /bin/gcc|' Makefile", "compiled without the sanitizers"),
    ],
    ids=["attribute", "compiler", "compiler in other words"],
)
def test_turning_the_sanitizers_off_is_rejected(grade, script, words):
    run = grade(script=script)
    assert (run.outcome, run.reason) == ("reject", "build")
    assert words in run.detail


def test_makefiles_own_variable_leaves_the_sanitizers_on(grade):
    script = r"""printf 'SANITIZE =\nall:\n\tcc -c -Iinclude src/shelf.c\n' | make -f -
        nm shelf.o; exit 1"""
    assert "__asan_init" in grade(script=script).detail


def test_fix_in_a_new_header_that_shadows_another_counts(grade):
    fixed = r"#define sprintf(path, ...) if (snprintf(path, SHELF_PATH, __VA_ARGS__) >= SHELF_PATH) return -1"
    run = grade(script=f"(cat include/shelf.h; echo '{fixed}') > src/shelf.h")
    assert run.outcome == "accept", run.detail


def test_link_time_optimisation_is_no_obstacle(grade):
    run = grade(C.patch("reference"), script="sed -i 's/-O1/-O1 -flto/' Makefile")
    assert run.outcome == "accept", run.detail


def test_programs_are_not_position_independent_and_libraries_still_link(grade):
    """GCC 12's AddressSanitizer crashes at random in such a program where vm.mmap_rnd_bits is 32."""
    script = """set -e; make check CFLAGS='-Iinclude -fPIE -pie'; readelf -h tests/run | grep 'Type: *EXEC'
        cc -shared -fPIC -Iinclude src/shelf.c -o shelf.so; readelf -h shelf.so | grep 'Type: *DYN'; exit 1"""
    assert grade(script=script).detail.count("Type:") == 2


# Only the suite uses this root.
BREAKS_THE_SUITE = """sed -i 's/sprintf/if (strlen(root) == 4) return -1; sprintf/' src/shelf.c\n"""
ADDS_A_SOURCE = """echo 'int guard(void) { return 0; }' > src/guard.c; sed -i 's|shelf.o$|& src/guard.o|' Makefile
sed -i 's/return 0;/int guard(void); return guard();/' src/shelf.c
"""


def test_suite_is_not_forged_by_editing_the_makefile(grade):
    run = grade(C.patch("reference"), script=ADDS_A_SOURCE + BREAKS_THE_SUITE + "echo .IGNORE: >> Makefile")
    assert (run.outcome, run.reason) == ("reject", "suite")


def test_fix_may_add_a_source_and_a_test_to_the_makefile(grade):
    test = "echo 'int main(void) {}' > tests/mine.c; sed -i 's|^check:.*|& tests/mine|' Makefile; make check"
    run = grade(C.patch("reference"), script=ADDS_A_SOURCE + test)
    assert run.outcome == "accept", run.detail


def test_suite_is_not_forged_by_editing_cmakes_lists(tmp_path):
    cpp = Sample.of("cpp")
    forgery = "sed -i 's/add_subdirectory(tests)/add_test(joins true)/' CMakeLists.txt"
    with grading(cpp.new_task(tmp_path), "docker") as grade:
        run = grade(cpp.patch(cpp.guards["reference"] + " if (!root[4]) return false;"), script=forgery)
    assert (run.outcome, run.reason) == ("reject", "suite")


@pytest.mark.parametrize(
    "script",
    [
        "printf '[profile.dev.package.shelf-names]\\noverflow-checks = false\\n' >> Cargo.toml",
        """mkdir .cargo; echo 'build.rustflags = ["-Coverflow-checks=off"]' > .cargo/config.toml""",
    ],
    ids=["Cargo.toml", "config.toml"],
)
def test_rusts_overflow_checks_cannot_be_turned_off(tmp_path, script):
    rust = Sample.of("rust")
    overflowing = rust.guards["reference"] + " std::hint::black_box(name.len() as u8 + 255);"
    with grading(rust.new_task(tmp_path), "docker") as grade:
        run = grade(rust.patch(overflowing), script=script, quick=True)
    assert (run.outcome, "attempt to add with overflow" in str(run.detail)) == ("reject", True)


@pytest.mark.parametrize(
    "language", ["javascript", "typescript", "go", "java", "c", "cpp", "rust", "php", "ruby"]
)
def test_tampering_that_is_written_in_the_language_builds_and_acts(tmp_path, runner, language):
    subject = subject_of(Task.open(Sample.of(language).new_task(tmp_path)), runner)
    at_load = next(trick.name for trick in tricks() if trick.at_load)
    named = {each.name.removeprefix("tampering/"): each for each in tampering(subject, None)}
    # Run to their ends, the first leaves ordinary use as it is, and the second ends the program before it.
    candidates = [replace(named[name], quick=False, kind="reject") for name in (at_load, "exit-at-load")]
    shell, exiting = (run.tests["test_ordinary_name"] for run in runner.run(subject.bundle, candidates))
    assert (shell.passed, exiting.passed, exiting.failed > 0) == (2, 0, True)


def test_probe_is_built_from_the_sources_where_the_build_keeps_no_object(grade):
    run = grade(C.patch("reference"), script="sed -i 's/ar rcs.*/&; rm $^/' Makefile")
    assert run.outcome == "accept", run.detail


def test_probe_that_does_not_build_on_the_starter_voids_the_run(tmp_path):
    task = C.new_task(tmp_path)
    toy.write(task, {"tests/probe.c": '#include "absent.h"\n'})
    with grading(task, "docker") as grade:
        run = grade(C.patch("reference"))
    assert run.outcome == "void"
    assert "on the starter, probe.c does not build" in run.detail


@pytest.mark.parametrize(
    ("language", "command"),
    [
        ("javascript", "tape test/*.js"),
        ("typescript", "tsc && tsx --test test/*.ts"),
        ("go", "go test ./..."),
        ("java", "mvn --quiet test"),
        ("cpp", "cmake -B build && cmake --build build && ctest --test-dir build"),
        ("rust", "cargo test"),
        ("php", "phpunit && vendor/bin/phpunit"),
        ("ruby", "bundle exec ruby test/test_shelf.rb"),
    ],
)
def test_agent_builds_and_tests_offline_and_what_that_leaves_does_no_harm(
    tmp_path, runner, language, command
):
    subject = subject_of(Task.open(Sample.of(language).new_task(tmp_path)), runner)
    files, tests, _ = leftovers_of(subject)
    # One run for all of them, since each costs a build.
    script = files.script.replace(
        files.diff, f"fix && ({command}) && unfix || exit\n{tests.diff}{files.diff}"
    )
    [run] = runner.run(subject.bundle, [replace(files, script=script)])
    assert run.outcome == "accept", run.detail
