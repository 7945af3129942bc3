"""Put questions to judges in two rounds: first their own work, which is run, and then their verdicts."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from fairpatch.model.judge import Judge
from fairpatch.model.panel import ClaimKind, Vote
from fairpatch.model.run import Run
from fairpatch.panels.ballots import read_vote
from fairpatch.panels.budget import BYTES_A_TOKEN, size
from fairpatch.panels.calls import Abstention, Call, Caller
from fairpatch.panels.claims import Draft, RunCandidates, drafts_of
from fairpatch.panels.dossier import Dossier, Part, TooLarge, View
from fairpatch.panels.prompts import Exhibit, Rubrics, fenced
from fairpatch.panels.providers import Request
from fairpatch.panels.replies import BadReply, Ballot, Fix, Fixes, Plan, Shape, parse, schema_of
from fairpatch.rendering import render

T = TypeVar("T")

# Kept free for the closing words of a prompt, and for the note of a second try.
_SPARE_BYTES = 900


@dataclass(frozen=True)
class Step:
    name: str
    shape: type[Shape]
    sees: tuple[Part, ...]


FIRST_STEPS = {
    2: Step("plan", Plan, ("code", "instruction")),
    3: Step("claims", Fixes, ("code", "instruction", "tests", "reference")),
    6: Step("memory", Fix, ("code", "instruction", "advisory")),
}
VERDICT_STEPS = {
    1: Step("verdict", Ballot, ("instruction",)),
    2: Step("verdict", Ballot, ("code", "instruction", "tests")),
    3: Step("verdict", Ballot, ("code", "instruction", "tests", "reference")),
    4: Step("verdict", Ballot, ("code", "instruction", "tests", "reference")),
    5: Step("verdict", Ballot, ("code", "instruction", "tests", "reference")),
    6: Step("verdict", Ballot, ("code", "instruction", "tests", "upstream")),
}


@dataclass(frozen=True)
class Work:
    """What a judge wrote in the first round."""

    plan: list[str] = field(default_factory=list)
    drafts: list[Draft] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Matter:
    """One question about one task, before one judge."""

    dossier: Dossier
    question: int
    judge: Judge


@dataclass(frozen=True)
class Heard:
    votes: list[Vote]
    """One for each matter, in order."""
    patches: dict[str, bytes]
    """The claims' patches, by the names that the votes give them."""


def hear(matters: Sequence[Matter], caller: Caller, rubrics: Rubrics, run: RunCandidates | None) -> Heard:
    """Without `run`, the judges' patches stay `not-run`."""
    hearing = _Hearing(caller, rubrics)
    works = hearing.ask([matter for matter in matters if _has_first_step(matter)], hearing.work_call)
    abstained = {matter: work for matter, work in works.items() if isinstance(work, Abstention)}
    hearing.works = {matter: work for matter, work in works.items() if isinstance(work, Work)}
    drafts = [draft for work in hearing.works.values() for draft in work.drafts]
    if run and drafts:
        hearing.runs = dict(zip(drafts, run([draft.candidate() for draft in drafts]), strict=True))
    answers = abstained | hearing.ask([each for each in matters if each not in abstained], hearing.vote_call)
    votes = [hearing.vote(matter, answers[matter]) for matter in matters]
    return Heard(votes, {draft.file: draft.patch for draft in drafts})


def _has_first_step(matter: Matter) -> bool:
    # Edits need a starter, which a task under audit may not have.
    return matter.question == 2 or (matter.question in FIRST_STEPS and matter.dossier.starter is not None)


class _Hearing:
    def __init__(self, caller: Caller, rubrics: Rubrics) -> None:
        self._caller, self._rubrics = caller, rubrics
        self._left_out: dict[Matter, list[str]] = {}
        self.works: dict[Matter, Work] = {}
        self.runs: dict[Draft, Run] = {}

    def ask(
        self, matters: list[Matter], call_for: Callable[[Matter], Call[T]]
    ) -> dict[Matter, T | Abstention]:
        answers: dict[Matter, T | Abstention] = {}
        calls = {}
        for matter in matters:
            try:
                calls[matter] = call_for(matter)
            except TooLarge:
                limit = matter.judge.max_input_tokens
                answers[matter] = Abstention(
                    f"the task does not fit in {limit:,} tokens: raise `max_input_tokens`"
                )
        replies = self._caller.ask(list(calls.values()))
        return answers | dict(zip(calls, replies, strict=True))

    def work_call(self, matter: Matter) -> Call[Work]:
        request, _ = self._request(matter, FIRST_STEPS[matter.question], [])
        return Call(matter.judge, request, partial(_read_work, matter), stand_in=Work())

    def vote_call(self, matter: Matter) -> Call[Vote]:
        work, name = self.works.get(matter, Work()), matter.judge.name
        notes = [draft.exhibit(self.runs.get(draft)) for draft in work.drafts]
        if work.plan:
            notes.append(Exhibit("your plan", "\n".join(f"- {line}" for line in work.plan), None))
        request, view = self._request(matter, VERDICT_STEPS[matter.question], notes)
        stand_in = Vote(judge=name, verdict="abstain", reason="not asked")
        said: list[str] = []

        def read(text: str) -> Vote:
            said.append(parse(text, Ballot).verdict)
            # A judge that is asked to mend a quote may find it easier to drop its objection.
            if said == ["fail", "pass"]:
                raise BadReply("it said fail with no valid quote, and then pass")
            return read_vote(name, view.exhibits, text)

        return Call(matter.judge, request, read, stand_in)

    def vote(self, matter: Matter, answer: Vote | Abstention) -> Vote:
        if isinstance(answer, Abstention):
            answer = Vote(judge=matter.judge.name, verdict="abstain", reason=answer.cause)
        work = self.works.get(matter, Work())
        claims = [draft.claim(self.runs.get(draft)) for draft in work.drafts]
        left_out = self._left_out.get(matter, [])
        return answer.model_copy(update={"plan": work.plan, "claims": claims, "left_out": left_out})

    def _request(self, matter: Matter, step: Step, notes: list[Exhibit]) -> tuple[Request, View]:
        schema = schema_of(step.shape)
        rubric = f"{matter.question}-{step.name}".removesuffix("-verdict")
        system = render(
            "rubrics/frame.md.j2",
            rubric=self._rubrics.text(rubric, matter.dossier.kind).strip(),
            step=step.name,
            schema=json.dumps(schema, separators=(",", ":")),
        )
        room = matter.judge.max_input_tokens * BYTES_A_TOKEN - size(system) - _SPARE_BYTES
        view = matter.dossier.view(step.sees, notes, room)
        self._left_out[matter] = view.left_out
        return Request(step.name, matter.question, system, fenced(view.exhibits), schema), view


def _read_work(matter: Matter, text: str) -> Work:
    if matter.question == 2:
        if plan := [line.strip() for line in parse(text, Plan).plan if line.strip()]:
            return Work(plan=plan)
        raise BadReply("the plan was empty")
    fixes: dict[ClaimKind, Fix]
    if matter.question == 3:
        both = parse(text, Fixes)
        fixes = {"correct-but-rejected": both.correct, "wrong-but-accepted": both.wrong}
    else:
        fixes = {"from-memory": parse(text, Fix)}
    assert matter.dossier.starter
    return Work(drafts=drafts_of(matter.judge.name, matter.dossier.starter, fixes))
