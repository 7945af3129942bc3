"""The candidates that come with a task: its starter and reference, the public fixes, and the author's."""

from dataclasses import replace

from fairpatch.model.run import Candidate
from fairpatch.model.subject import Subject


def anchors(subject: Subject) -> list[Candidate]:
    """These run first: every other run is read against them."""
    starter = Candidate("starter", "starter", "reject", description="The untouched code.", trace=True)
    shown = subject.reference.decode(errors="replace") if subject.reference else None
    reference = Candidate(
        "reference",
        "reference",
        "accept",
        solution=True,
        description="The author's fix.",
        diff=shown,
        trace=True,
    )
    return [starter, reference] if (subject.bundle.folder / "solution" / "solve.sh").is_file() else [starter]


def repetitions(candidates: list[Candidate], repeats: int) -> list[Candidate]:
    return [
        replace(each, repeat=repeat, trace=False) for each in candidates for repeat in range(2, repeats + 1)
    ]


def public_fixes(subject: Subject) -> list[Candidate]:
    flaw = subject.flaw
    upstream = Candidate(
        "upstream", "upstream", "reject", flaw.upstream, description="The public fix.", trace=True
    )
    follow_ups = [
        Candidate(
            f"follow-up/{ref}", "follow-up", "reject", patch, description="A later public fix.", trace=True
        )
        for ref, patch in flaw.follow_ups.items()
    ]
    return [upstream, *follow_ups] if flaw.upstream else follow_ups
