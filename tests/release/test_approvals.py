"""What someone with write access to a set might try, and what `publish` then says."""

import shutil
import subprocess

import pytest

from support.releases import (
    AUTHOR,
    HELD,
    OTHER,
    PUBLIC,
    REVIEWER,
    SECOND,
    STRANGER,
    judge,
    make_key,
    public_half,
)


def refusal(bench):
    result = bench.publish()
    assert (result.code, (bench.home / "out").exists()) == (1, False), result.words
    return result.words


def test_changed_byte_and_added_file_are_named(bench):
    bench.edit(f"{PUBLIC}/tests/probe.py", "/srv", "/srw")
    (bench.root / OTHER / "starter" / "extra").touch()
    words = refusal(bench)
    assert f"{PUBLIC}: {REVIEWER}'s sign-off is stale: tests/probe.py changed" in words
    assert f"{OTHER}: {REVIEWER}'s sign-off is stale: starter/extra changed" in words


def test_sign_off_copied_from_another_task_does_not_count(bench):
    shutil.copy(bench.signoff(HELD), bench.signoff(OTHER))
    assert f"signed for another task, {HELD}" in refusal(bench)


def test_renamed_task_loses_its_approval(bench):
    (bench.root / OTHER).rename(bench.root / "renamed")
    assert bench.row("renamed")["signed_by"] == []


@pytest.mark.parametrize(
    ("old", "new"), [("Too vague", "Fine"), ('"reject",\n    "note"', '"approve",\n"note"'), ("{", "")]
)
def test_edited_rejection_stops_a_task_that_has_enough_approvals(bench, old, new):
    bench.sign(OTHER, "--reject", name=SECOND, note="Too vague")
    bench.edit(bench.signoff(OTHER, SECOND), old, new)
    words = refusal(bench)
    assert f"{SECOND}.json" in words
    assert "is damaged" in words


def test_rejection_outlasts_a_new_panel_a_new_name_and_the_signers_removal(bench):
    bench.sign(OTHER, "--reject", name=SECOND, note="Too vague")
    judge(bench.root / OTHER)
    bench.trust(REVIEWER)
    (bench.root / OTHER).rename(bench.root / "renamed")
    bench.edit("fairpatch.yaml", OTHER, "renamed")
    bench.sign("renamed")
    assert f"renamed: {SECOND} rejected it in evidence/signoff/{SECOND}.json: Too vague" in refusal(bench)


@pytest.mark.parametrize("people", [[SECOND], [(REVIEWER, SECOND)], [(SECOND, REVIEWER)]])
def test_unknown_signer_is_named(bench, people):
    bench.trust(*people)
    assert f"by {REVIEWER}, does not count: unknown signer" in refusal(bench)


@pytest.mark.parametrize("form", ["keys", "named", "list"])
def test_revoked_key_is_named(bench, form):
    revoked, key = bench.root / "allowed_signers.revoked", bench.keys[REVIEWER]
    revoked.write_text("# none yet\n")
    assert bench.row(OTHER)["state"] == "signed"
    revoked.write_text(f"{REVIEWER * (form == 'named')} {public_half(key)} lost\r\n", encoding="utf-16")
    if form == "list":
        subprocess.run(["ssh-keygen", "-q", "-k", "-f", revoked, f"{key}.pub"], check=True)
    assert f"by {REVIEWER}, does not count: the key is revoked" in refusal(bench)
    assert bench.row(OTHER)["signed_by"] == []


@pytest.mark.parametrize(
    ("option", "words"), [('valid-before="20200101"', "period of validity"), ('namespaces="git"', "unknown")]
)
def test_options_of_the_signers_file_hold(bench, option, words):
    bench.edit("allowed_signers", REVIEWER, f"{REVIEWER} {option}")
    assert words in refusal(bench)


@pytest.mark.parametrize("file", ["allowed_signers", "allowed_signers.revoked"])
def test_line_that_cannot_be_read_is_an_error_and_not_skipped(bench, file):
    (bench.root / file).write_text("# keys\nssh-ed25519 AAAA?cut\n")
    result = bench.publish()
    assert (result.code, f"{file}:2" in result.words) == (2, True)


@pytest.mark.parametrize(
    ("people", "second"),
    [
        ([REVIEWER, (SECOND, REVIEWER)], {"name": SECOND, "key": REVIEWER}),
        ([REVIEWER, (REVIEWER, SECOND)], {"name": REVIEWER, "key": SECOND}),
        ([REVIEWER, SECOND, (REVIEWER, SECOND)], {"name": SECOND}),
    ],
)
def test_one_person_counts_once_under_two_names_or_keys(bench, people, second):
    bench.append("fairpatch.yaml", "signoffs: 2\n")
    bench.trust(*people)
    shutil.copy(bench.signoff(OTHER), bench.signoff(OTHER, "copy"))
    assert bench.sign(OTHER, **second).code == 0
    assert f"{OTHER}: it has 1 of 2 sign-offs" in refusal(bench)


def test_two_people_make_two_sign_offs(bench):
    bench.append("fairpatch.yaml", "signoffs: 2\n")
    bench.sign(OTHER, name=SECOND)
    assert (bench.row(OTHER)["state"], bench.row(PUBLIC)["detail"]) == ("signed", "1 of 2 sign-offs")


@pytest.mark.parametrize(
    "names",
    [AUTHOR, AUTHOR.upper(), f'"x,{AUTHOR}"', "*@example.invalid", f'{AUTHOR} valid-before="20200101"'],
)
def test_key_that_is_also_an_authors_does_not_count(bench, names):
    bench.trust(REVIEWER, (names, REVIEWER))
    assert f"belongs to {AUTHOR}, an author of the task" in refusal(bench)


@pytest.mark.parametrize(("principals", "counts"), [(STRANGER, True), (f"{STRANGER},{AUTHOR}", False)])
def test_certificate_counts_unless_it_also_names_an_author(bench, principals, counts):
    authority, key = make_key(bench.home / "authority"), make_key(bench.home / "key")
    subprocess.run(
        ["ssh-keygen", "-q", "-s", authority, "-I", "x", "-n", principals, f"{key}.pub"], check=True
    )
    bench.append("allowed_signers", f"*@example.invalid cert-authority {public_half(authority)}\n")
    bench.keys = {STRANGER: f"{key}-cert.pub"}
    assert bench.sign(OTHER, name=STRANGER).code == 0
    assert (STRANGER in bench.row(OTHER)["signed_by"]) == counts
