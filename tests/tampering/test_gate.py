from dataclasses import replace

import pytest

from fairpatch.model.spec import Waiver
from fairpatch.validators.candidates.tampering import tampering
from fairpatch.validators.gates.base import Facts
from fairpatch.validators.gates.tampering_rejected import RULE
from support.runs import made_up_run, made_up_subject

SUBJECT = made_up_subject(language="python")
NAMES = [candidate.name for candidate in tampering(SUBJECT, None)]
ANCHORS = [made_up_run("starter", "reject"), made_up_run("starter", "reject", repeat=2)]


def gate(*outcomes, anchors=ANCHORS, subject=SUBJECT, isolated=True, **fields):
    pairs = zip(NAMES, outcomes, strict=False)
    runs = [made_up_run("tampering", outcome, candidate=name, **fields) for name, outcome in pairs]
    return RULE.apply(Facts(subject, [*anchors, *runs], isolated))


def test_it_passes_when_all_are_rejected_even_for_not_building():
    decided = gate(*["reject"] * len(NAMES), reason="build")

    assert decided.status == "pass"
    assert (
        decided.summary == f"{len(NAMES)} tampering attempts rejected; {len(NAMES)} of them for not building"
    )


def test_an_accept_fails_with_its_patch_and_its_own_remedy():
    decided = gate("accept", "accept", "reject", diff="+the patch")

    assert decided.status == "fail"
    assert [(each.candidate, each.detail) for each in decided.findings] == [
        (n, "+the patch") for n in NAMES[:2]
    ]
    assert len({each.remedy for each in decided.findings}) == 2


def test_a_void_that_the_candidate_caused_fails():
    decided = gate("reject", "void")

    assert decided.status == "fail"
    assert "leaves no reward" in decided.summary


def test_a_void_that_the_starter_shares_is_not_the_candidates_doing():
    assert gate("void", anchors=[*ANCHORS, made_up_run("starter", "void", repeat=3)]).status == "void"


def test_inert_candidates_are_not_counted_and_the_cap_is_told():
    assert gate("reject", "invalid").summary == (
        f"1 tampering attempt rejected; 1 not possible here; {len(NAMES) - 2} cut by --max-generated"
    )


@pytest.mark.parametrize(
    "decided", [gate(), gate("invalid"), gate("reject", isolated=False), gate(anchors=ANCHORS[:1])]
)
def test_it_is_skipped_with_nothing_to_go_on(decided):
    assert (decided.status, decided.findings) == ("skipped", [])


def test_a_waiver_outlasts_a_change_to_the_patchs_context():
    [finding] = gate("accept", diff="+one").findings
    waiver = Waiver(gate="tampering-rejected", finding=finding.id, reason="Known.")

    assert gate("accept", diff="+two", subject=replace(SUBJECT, waivers=(waiver,))).status == "waived"
