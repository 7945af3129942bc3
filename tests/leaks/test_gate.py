from dataclasses import replace

import pytest

from fairpatch.model.run import Candidate
from fairpatch.model.spec import Waiver
from fairpatch.validators.gates.no_leaks import RULE
from fairpatch.validators.leaks import Gap, LeakScan, Unscanned
from fairpatch.validators.rules import Proof
from support import toy
from support.plain import archive

CLEAN = LeakScan(layers=2, files=1200)


def gate(subject, scan):
    return RULE.apply(Proof(subject, leaks=scan))


def test_a_clean_scan_passes_and_states_the_date_of_the_fix(shelf):
    decided = gate(shelf(instruction=toy.INSTRUCTION), CLEAN)

    assert decided.status == "pass"
    assert (
        decided.summary
        == "no leak found in 1,200 files of 2 layers; the fix has been public since 2024-01-10"
    )


def test_it_is_skipped_without_a_scan(shelf):
    assert gate(shelf(), None).status == "skipped"


@pytest.mark.parametrize(
    ("text", "what"),
    [
        (f"Just add `{toy.REFERENCE_GUARD[0]}` at the top.", "holds lines that the reference adds"),
        (f"Make this pass:\n```\n{toy.HIDDEN}```", "holds the hidden tests/test_locate.py"),
        ("Mend cve-2099-0001.", "names CVE-2099-0001"),
    ],
)
def test_the_instruction_fails_it_even_without_a_scan(shelf, text, what):
    decided = gate(shelf(instruction=text), None)

    assert decided.status == "fail"
    assert decided.summary.startswith(f"instruction.md {what}")


@pytest.mark.parametrize(
    ("fields", "in_starter", "elsewhere"),
    [
        ({}, "Add dist/names.py to `source.exclude`", "`environment.setup`"),
        ({"kind": "build"}, "Remove dist/names.py from starter/", "`environment.setup`"),
        ({"native": False}, "environment/Dockerfile", "environment/Dockerfile"),
    ],
)
def test_a_leak_fails_it_with_the_path_and_the_remedy_for_that_place(
    shelf, scan, fields, in_starter, elsewhere
):
    subject = shelf({"dist/names.py": toy.REFERENCE}, **fields)

    decided = gate(subject, scan({"/opt/names.py": toy.REFERENCE}, subject=subject))

    assert decided.status == "fail"
    first, second = decided.findings
    assert first.message == "/app/dist/names.py holds lines that the reference adds to shelf/names.py"
    assert first.detail.startswith(toy.REFERENCE_GUARD[0])
    assert in_starter in first.remedy
    assert elsewhere in second.remedy


@pytest.mark.parametrize(("limit", "status"), [(True, "fail"), (False, "warn")])
def test_a_file_that_was_not_read_never_looks_clean(shelf, limit, status):
    decided = gate(shelf(), CLEAN.model_copy(update={"gaps": [Gap(path="/a", why="why", limit=limit)]}))

    assert decided.status == status
    assert "not read in full" in decided.summary


def waived(subject, decided):
    waivers = tuple(Waiver(gate="no-leaks", finding=each.id, reason="Seen.") for each in decided.findings)
    return replace(subject, waivers=waivers)


ADVISORY, RAR = "See CVE-2099-0001.\n", b"Rar!\x1a\x07" + bytes(5000)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([{"/a": ADVISORY}], [{"/a": ADVISORY + "Refuse dots."}]),
        ([{"/a": ADVISORY}], [{"/a": ADVISORY + "Refuse dots."}, {"/a": ADVISORY}]),
        ([{"/a": archive({"a": toy.REFERENCE})}], [{"/a": archive({"a": toy.REFERENCE, "b": toy.HIDDEN})}]),
        ([{"/CVE-2099-0001.png": bytes(5000)}], [{"/CVE-2099-0001.png": bytes(5001)}]),
        ([{"/shelf-2.0/a": "one"}], [{"/shelf-2.0/a": "one", "/shelf-2.0/b": "two"}]),
        ([{"/a": RAR}], [{"/a": RAR + b"more"}]),
        ([{"/a": RAR}], [{"/a": RAR + b"more"}, {"/a": RAR}]),
    ],
    ids=["text", "lower layer", "archive", "binary", "release", "gap", "gap in a lower layer"],
)
def test_a_waiver_holds_only_for_the_content_that_it_waived(shelf, scan, before, after):
    subject = waived(shelf(), gate(shelf(), scan(*before)))

    assert gate(subject, scan(*before, {"/unrelated": "text"})).status == "waived"
    assert gate(subject, scan(*after)).status in ("fail", "warn")


def test_the_fixs_own_tests_in_the_instruction_warn(shelf):
    text = "".join(f"    assert refused(locate('/srv', 'a/../../{name}'))\n" for name in "abcd")
    flaw = {"fix_tests": toy.patch(added={"tests/test_escape.py": text}).encode()}
    assert gate(shelf(instruction=text, flaw=flaw), CLEAN).status == "warn"


def test_a_short_fix_in_the_instruction_is_known_by_its_context(shelf):
    patch = toy.patch(toy.guarded("name = name[-9:]"))
    assert gate(shelf(instruction=patch, reference=patch.encode()), CLEAN).status == "fail"
    assert gate(shelf(instruction=toy.VULNERABLE, reference=patch.encode()), CLEAN).status == "pass"


def test_a_waiver_of_the_instruction_lapses_when_that_is_edited(shelf):
    subject = waived(told := shelf(instruction=ADVISORY), gate(told, CLEAN))

    assert gate(subject, CLEAN).status == "waived"
    assert gate(replace(subject, instruction=ADVISORY + "Refuse dots."), CLEAN).status == "fail"


def test_what_could_not_be_scanned_is_a_void_that_cannot_be_waived(shelf):
    partial = CLEAN.model_copy(
        update={"unscanned": [Unscanned(what="a layer is missing", remedy="Pull it.")]}
    )

    assert gate(waived(shelf(), gate(shelf(), partial)), partial).status == "void"


def test_a_copy_of_another_correct_fix_is_a_leak_too(shelf, scan):
    other = Candidate("accept/cleaning", "accept", "accept", toy.patch(toy.CLEANING).encode())
    [leak] = scan(subject=shelf({"contrib/names.py": toy.CLEANING}, candidates=(other,))).leaks

    assert (leak.kind, leak.path, leak.certain) == ("fix", "/app/contrib/names.py", True)


def test_a_variable_that_is_named_like_a_keyword_is_no_import(shelf):
    line = 'package = posixpath.normpath("/" + name).lstrip("/")'
    subject = shelf(instruction=line, reference=toy.patch(toy.guarded(line)).encode())
    assert gate(subject, CLEAN).status == "fail"


def test_a_long_docstring_does_not_hide_a_quoted_fix(shelf):
    prose = (f"Line {number} says at some length why such a name must be refused." for number in range(5))
    patch = toy.patch(toy.guarded('"""', *prose, '"""', *toy.REFERENCE_GUARD))
    subject = shelf(instruction="\n".join(toy.REFERENCE_GUARD), reference=patch.encode())
    assert gate(subject, CLEAN).status == "fail"


@pytest.mark.parametrize("added", [None, {"README.md": "Such a name is refused from now on.\n"}])
def test_a_fix_that_adds_no_line_of_its_own_cannot_be_looked_for(shelf, added):
    again = toy.guarded('return posixpath.basename(name).rpartition(".")[0].title()')
    decided = gate(shelf(reference=toy.patch(again, added=added).encode()), CLEAN)

    assert [finding.kind for finding in decided.findings] == ["fix-unrecognisable"]
