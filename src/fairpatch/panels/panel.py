"""Ask a bench the six questions about one subject."""

from collections.abc import Iterator, Sequence

from fairpatch import __version__
from fairpatch.model.gate import QUESTIONS, Gate
from fairpatch.model.panel import Answer, Panel
from fairpatch.model.subject import Subject
from fairpatch.panels.bench import Bench
from fairpatch.panels.claims import RunCandidates
from fairpatch.panels.dossier import Dossier
from fairpatch.panels.hearing import Matter, hear


def convene(
    bench: Bench,
    subject: Subject,
    inputs: dict[str, str],
    run: RunCandidates | None,
    gates: Sequence[Gate] = (),
) -> tuple[Panel, dict[str, bytes]]:
    """The panel's answers, and its claims' patches by their paths in the evidence folder.

    The judges are not shown the gates, so that their reading is a second opinion.
    """
    dossier, caller = Dossier.of(subject), bench.caller()
    matters = [Matter(dossier, question, judge) for question in QUESTIONS for judge in bench.judges]
    heard = hear(matters, caller, bench.rubrics, run)
    answers = [
        bench.answer(
            question,
            [vote for matter, vote in zip(matters, heard.votes, strict=True) if matter.question == question],
            [gate.id for gate in gates if gate.question == question and gate.status == "fail"],
        )
        for question in QUESTIONS
    ]
    panel = Panel(
        task=subject.name,
        tool_version=__version__,
        inputs=inputs,
        questions=answers,
        warnings=[*bench.warnings, *_claim_warnings(answers)],
        quorum=bench.quorum,
        usage=caller.usage(),
    )
    return panel, heard.patches


def _claim_warnings(answers: Sequence[Answer]) -> Iterator[str]:
    """A pass must not hide a claim that came true, or that nobody could test."""
    for answer in answers:
        claims = [claim for vote in answer.votes for claim in vote.claims if answer.verdict == "pass"]
        for claim in claims:
            if claim.status != "refuted":
                what = "was confirmed" if claim.status == "confirmed" else "could not be graded"
                yield f"Question {answer.question} passed, yet a {claim.kind} claim {what}: {claim.patch}"
