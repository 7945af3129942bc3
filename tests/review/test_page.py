"""What the page says, read from its HTML."""

import pytest

from fairpatch.model.evidence import HiddenTest
from fairpatch.model.panel import Answer, Claim, Quote, Vote
from fairpatch.model.run import Run, Tally
from support.pages import (
    SIGN,
    crowded_evidence,
    evidence,
    failing_evidence,
    finding,
    gate,
    page,
    page_saying,
    panel,
    parsed,
    run,
    texts,
)

QUESTIONS = ".question > .badge"
AGAINST = Vote(
    judge="second",
    verdict="fail",
    reason="It demands one exception.",
    quotes=[Quote(file="tests/test_files.py", text="== 'Outside'")],
)


def test_the_sections_run_from_the_verdict_to_the_command_to_sign():
    order = [element["id"] for element in parsed(page()).select("main > [id]")]
    assert " ".join(order) == "verdict decisions questions instruction tests candidates fixes findings sign"


def test_a_sound_judged_task_leaves_nothing_to_decide():
    html = page(panel=panel())
    assert texts(html, ".headline .badge") == ["pass"]
    assert texts(html, "#decisions li") == []
    assert texts(html, QUESTIONS) == ["pass"] * 6
    assert texts(html, ".command") == [SIGN]


def test_without_a_panel_the_questions_that_need_one_stay_open_and_signing_takes_a_note():
    html = page()
    assert texts(html, QUESTIONS) == ["open", "open", "pass", "pass", "pass", "pass"]
    assert "No panel verdict" in texts(html, "#decisions")[0]
    assert texts(html, ".command") == [f"{SIGN} --note 'WHY'"]


@pytest.mark.parametrize(
    ("status", "shown"), [("fail", "fail"), ("void", "void"), ("skipped", "open"), ("warn", "warn")]
)
def test_a_passing_panel_does_not_outvote_a_gate(status, shown):
    html = page(evidence(gate("baseline-fails", status)), panel=panel())
    assert texts(html, QUESTIONS)[3] == shown
    assert "baseline-fails" in texts(html, "#decisions li")[0]


def test_a_question_with_nothing_to_go_on_is_open():
    assert texts(page(evidence(gate("upstream-rejected", "not-applicable"))), QUESTIONS)[5] == "open"


def test_a_failing_panel_stands_beside_the_verdict_with_its_reasons_and_quotes():
    html = page(panel=panel(Answer(question=2, verdict="fail", votes=[AGAINST])))
    assert texts(html, ".headline .badge") == ["pass", "panel: fail"]
    assert texts(html, "#decisions li li") == ["second: It demands one exception."]
    assert texts(html, "#question-2 details[open] blockquote") == ["== 'Outside' tests/test_files.py"]
    assert "--note" in texts(html, ".command")[0]


def test_dissent_and_a_confirmed_claim_need_a_decision_though_the_panel_passed():
    claim = Claim(kind="wrong-but-accepted", status="confirmed", predicted="accept", description="A prefix.")
    vote = Vote(judge="first", verdict="pass", reason="Mostly.", claims=[claim])
    judged = panel(
        Answer(question=2, verdict="pass", votes=[AGAINST], dissent=["second"]),
        Answer(question=3, verdict="pass", votes=[vote]),
    )
    assert texts(page(panel=judged), "#decisions li li") == [
        "second: It demands one exception.",
        "Confirmed by a run: A prefix.",
    ]


def test_a_stale_panel_does_not_count():
    html = page(panel=panel(), panel_changed=["instruction.md"])
    assert texts(html, QUESTIONS)[:2] == ["open", "open"]
    assert "instruction.md" in texts(html, "#questions .notice")[0]
    assert "--note" in texts(html, ".command")[0]


def test_stale_evidence_is_no_pass_and_cannot_be_signed():
    html = page(changed=["tests/probe.py"])
    assert texts(html, ".headline .badge") == ["stale"]
    assert "tests/probe.py" in texts(html, "#verdict .notice")[0]
    assert SIGN not in html


def test_a_preview_cannot_be_signed():
    html = page(evidence(runtime="local"))
    assert "A preview cannot be signed" in texts(html, "#verdict .notice")[0]
    assert SIGN not in html


@pytest.mark.parametrize("status", ["fail", "void", "skipped"])
def test_any_verdict_but_pass_can_only_be_rejected(status):
    assert "--reject" in texts(page(evidence(gate("baseline-fails", status))), ".command")[0]


def test_a_verdict_edited_to_pass_is_not_believed():
    assert texts(page(failing_evidence(verdict="pass")), ".headline .badge") == ["fail"]


def test_decisions_come_worst_first_and_stay_short():
    survivors = [finding(f"Mutant {number} survives.") for number in range(20)]
    html = page(evidence(gate("mutants-rejected", "warn", *survivors), gate("upstream-rejected", "fail")))
    assert texts(html, "#decisions .badge") == ["fail", "warn", "open"]
    assert texts(html, "#decisions li li")[3:] == ["and 17 more"]
    assert len(texts(html, "#findings li")) == 20


def test_a_gate_names_tests_by_their_labels():
    html = page(evidence(gate("upstream-rejected", summary="upstream fails test_links, test_dots_too")))
    assert texts(html, "#gate-upstream-rejected div") == [
        "upstream-rejected: upstream fails S2, test_dots_too"
    ]


def test_waivers_and_suite_tests_left_out_are_shown_with_their_reasons():
    waived = gate("mutants-rejected", "waived", finding(waived="It is equivalent."))
    html = page(evidence(waived, suite_left_out={"suite::test_dns": "needs a network"}))
    assert "It is equivalent." in texts(html, "#decisions")[0]
    assert texts(html, "#findings blockquote") == ["The author's reason: It is equivalent."]
    assert texts(html, "#left-out td") == ["suite::test_dns", "needs a network"]


def test_quotes_are_marked_across_lines_and_emphasis():
    html = page()
    assert texts(html, ".instruction mark") == ["no name reads outside the folder", "must keep working"]
    assert texts(html, ".instruction .tag") == ["S1", "S2", "K1"]


def test_overlapping_quotes_and_markdown_leave_the_instruction_whole():
    instruction = "# A\n\none `two three` four <!-- an aside -->\n```\n  [five](six)\n```"
    tests = [
        HiddenTest(name=name, mark="security", quotes=[quote], cases=1)
        for name, quote in {"a": "one two", "b": "two three four"}.items()
    ]
    shown = parsed(page(evidence(tests=tests), instruction=instruction)).select_one(".instruction")
    assert shown.select_one("mark[title='a, b']").get_text() == "two"
    for tag in shown.select(".tag"):
        tag.decompose()
    assert shown.get_text() == instruction


def test_a_quote_that_the_instruction_lacks_is_flagged():
    html = page(instruction="Names must keep working.")
    assert texts(html, "#tests .badge") == ["not in the instruction"] * 2


def test_a_test_shows_one_input_and_what_starter_and_reference_did():
    assert texts(page(), "#test-S1 td") == [
        "read('../secret')",
        "b'key' 3 failed, 37 passed",
        "raised Outside 40 passed",
    ]


def test_surprises_come_first_and_repetitions_get_no_row():
    runs = [
        run("reference", "reference", "accept", repeat=2),
        run("fine", "accept", "accept"),
        run("survivor", "mutant", "reject"),
        Run(candidate="broken", outcome="invalid"),
    ]
    html = page(evidence(more_runs=runs))
    assert texts(html, ".run th a") == ["survivor", "broken", "starter", "reference", "upstream", "fine"]
    assert texts(html, ".run.surprise .outcome b") == ["expected reject"]


@pytest.mark.parametrize(
    ("tally", "sign", "words"),
    [
        (Tally(passed=2), "✓", "2 passed"),
        (Tally(passed=1, failed=2586), "✕2k", "2,586 failed, 1 passed"),
        (Tally(failed=2, errors=2), "!2", "2 failed (2 errors)"),
        (Tally(passed=1, not_run=4), "◐", "1 passed, 4 not run"),
        (Tally(not_run=5), "\N{EN DASH}", "not run"),
        (None, "\N{EN DASH}", "not run"),
    ],
)
def test_only_a_test_that_passed_whole_gets_a_tick(tally, sign, words):
    trial = Run(candidate="trial", outcome="reject", tests={"test_dots": tally} if tally else {})
    cell = parsed(page(evidence(runs=[trial]))).select_one(".run .cell a")
    assert (cell.get_text(), cell["aria-label"]) == (sign, words)


def test_a_plain_harbor_task_has_rows_without_cells_and_no_command_to_sign():
    runs = [Run(candidate="starter", kind="starter", outcome="void", detail="No reward was written.")]
    html = page(evidence(runs=runs, tests=[]), sign_command=None)
    assert texts(html, ".run > *") == ["starter", "void"]
    assert texts(html, "dialog .detail") == ["No reward was written."]
    assert texts(html, "#sign") == []


def test_the_reference_stands_beside_upstream():
    assert [line.split()[-1] for line in texts(page(), ".beside .added")] == ["reference", "upstream"]


@pytest.mark.parametrize(
    "html",
    [
        pytest.param(lambda: page(crowded_evidence()), id="crowded"),
        pytest.param(lambda: page(failing_evidence(), panel=panel(), sign_command=None), id="failing"),
        pytest.param(lambda: page(evidence(runs=[], tests=[], gates=[])), id="empty"),
        pytest.param(lambda: page_saying("run-1"), id="odd names"),
    ],
)
def test_every_link_leads_to_one_place_in_the_page(html):
    document = parsed(html())
    anchors = ["#" + element["id"] for element in document.select("[id]")]
    assert len(anchors) == len(set(anchors))
    assert {link["href"] for link in document.select("a")} <= set(anchors)


def test_characters_that_steer_a_display_are_written_out():
    html = page_saying("a\x1b[2Jb\u202ec\x00")
    assert not set(html) & set("\x1b\u202e\x00")
    assert texts(html, "h1") == [r"a\x1b[2Jb\u202ec\x00"]


def test_stale_audit_asks_for_an_audit():
    assert "fairpatch audit" in texts(page(changed=["task.toml"], sign_command=None), "#verdict .notice")[0]


def test_a_judges_plan_and_what_it_missed_are_shown():
    vote = Vote(
        judge="first", verdict="pass", reason="It holds.", plan=["Refuse `..`"], left_out=["/app/docs/"]
    )
    html = page(panel=panel(Answer(question=2, verdict="pass", votes=[vote])))
    assert texts(html, "#question-2 pre") == ["Refuse `..`", "/app/docs/"]
