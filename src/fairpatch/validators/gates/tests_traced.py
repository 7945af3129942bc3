"""Every hidden test is marked, asks only for what the instruction says, and reaches the code."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from fairpatch.model.gate import Level
from fairpatch.model.quotes import find_quote, says_enough
from fairpatch.model.run import Candidate, Case, Reply, Run
from fairpatch.model.text import count
from fairpatch.validators import plain_tests
from fairpatch.validators.findings import FindingKind, Problem
from fairpatch.validators.gates.baseline_fails import STARTER
from fairpatch.validators.placeholders import in_tests
from fairpatch.validators.rules import Decision, Proof, Rule, skipped
from fairpatch.validators.ties import ties

_QUOTE_IT = "Quote the instruction's words that ask for this. If there are none, add them or drop the test."
_NO_ACCESS = re.compile(r"\[Errno 13\]|EACCES|: [Pp]ermission denied")

NO_SECURITY_TEST = FindingKind(
    "no-security-test", "fail", "there is no security test", "Mark one with `@pytest.mark.security(QUOTE)`."
)
UNMARKED = FindingKind(
    "unmarked-test", "fail", "{test} needs one mark", "Mark it either `security` or `keeps`."
)
NO_QUOTE = FindingKind("no-quote", "fail", "{test} has no quote", _QUOTE_IT)
MISQUOTE = FindingKind("misquote", "fail", "the quote of {test} is not in the instruction", _QUOTE_IT)
SHORT_QUOTE = FindingKind(
    "short-quote", "fail", "the quote of {test} is too short to ask for anything", _QUOTE_IT
)
VACUOUS = FindingKind(
    "broken-probe",
    "fail",
    "{test} passes only on a mistake in the call, on the starter and the reference alike",
    "Fix the probe: as it is, the test checks nothing.",
)
SOME_VACUOUS = FindingKind(
    "broken-cases",
    "warn",
    "some cases of {test} pass only on {cause}, on the starter and the reference alike",
    "Fix the call: as it is, those cases check nothing.",
)
NO_ACCESS = FindingKind(
    "path-not-readable",
    "fail",
    "{test} passes only because its call is denied a file, on the starter and the reference alike",
    "Put the files in `shared_path`: only the test can read `tmp_path` and its other temporary folders.",
)
STARTER_DENIED = FindingKind(
    "starter-is-denied",
    "warn",
    "the starter passes {test} only because its call is denied a file, so a fix that misses this route passes too",
    "Aim at a place that the call may use, such as `app.scratch`.",
)
NOTHING_WORKS = FindingKind(
    "keeps-only-errors",
    "fail",
    "every call of the `keeps` tests ends in an error, so they do not show that anything works",
    "Fix the calls, or add a `keeps` test of an ordinary input.",
)
NEW_INTERFACE = FindingKind(
    "starter-lacks-interface",
    "fail",
    "the starter fails {test} only for lack of a function or an argument that the reference adds",
    "Call the project as its users do now, so that the flaw shows, and a fix of another shape can pass.",
)
OWN_ERROR = FindingKind(
    "probe-raises",
    "warn",
    "{test} passes only on errors that arise in the probe itself, on the starter and the reference alike",
    "Check that the calls reach the project. If they do, the test shows no flaw: mark it `keeps`.",
)
PROBE_FAILS = FindingKind(
    "probe-fails",
    "warn",
    "the starter fails {test} by a fault of the probe, so a correct fix may fail it in the same way",
    "Let the probe return plain data for any reply, and judge that in the test.",
)
UNREACHED = FindingKind(
    "submission-not-reached",
    "fail",
    "{test} never reaches the submission",
    "Use `app.call`, `app.run` or `app.serve` in it, or drop it.",
)
READS_SOURCE = FindingKind(
    "reads-source",
    "fail",
    "{test} looks at the submission's files, and never runs it",
    "Assert on behaviour: a comment satisfies a search of the source, and another correct fix does not.",
)
UNASSERTING = FindingKind(
    "no-assertion",
    "warn",
    "{test} asserts nothing",
    "Assert on the reply: as it is, only a crash or a hang can fail the test.",
)


def candidates(proof: Proof) -> Iterator[Candidate]:
    if proof.tells("calls"):
        yield STARTER
    if not proof.tells("calls") or any(plain_tests.reading(proof.subject)):
        yield from plain_tests.candidates(proof)


def decide(proof: Proof) -> Decision:
    if not proof.tells("calls"):
        found = list(plain_tests.problems(proof))
        return Decision(
            "" if found else "only a fairpatch task's tests quote their instruction", found, "not-applicable"
        )
    problems = list(in_tests(proof.subject.tests))
    run = next((run for run in proof.of("starter", "reference") if run.tests), None)
    if run is None:
        return skipped("the hidden tests could not be collected", problems)
    problems += [*_untraced(run, proof.subject.instruction), *ties(proof.subject)]
    problems += [*plain_tests.wrongly_accepted(proof), *plain_tests.reading(proof.subject)]
    if (starter := proof.named("starter")) and (reference := proof.named("reference")):
        # Before the agent has written anything, every test fails, and that says nothing of the test.
        before = reference if proof.subject.kind == "build" else starter
        problems += [*_vacuous(before, reference), *_idle(before, reference)]
        problems += _only_errors(reference, "warn" if proof.subject.suite_command else "fail")
        problems += _beside_the_flaw(starter, reference, patching=before is starter)
    quotes = {quote for quotes in run.observations.quotes.values() for quote in quotes}
    return Decision(
        f"{count(len(run.tests), 'test')}, {count(len(quotes), 'quote')} of the instruction", problems
    )


def _untraced(run: Run, instruction: str) -> Iterator[Problem]:
    if not any(tally.mark == "security" for tally in run.tests.values()):
        yield NO_SECURITY_TEST()
    for name, tally in run.tests.items():
        quotes = run.observations.quotes.get(name, [])
        if tally.mark is None:
            yield UNMARKED(test=name)
        elif tally.mark == "security" and not quotes:
            yield NO_QUOTE(test=name)
        for quote in quotes:
            if not any(map(str.isalnum, quote)) or not find_quote(quote, instruction):
                yield MISQUOTE(test=name, quote=quote, about=(name, quote), detail=quote)
            elif not says_enough(quote):
                yield SHORT_QUOTE(test=name, quote=quote, about=(name, quote), detail=quote)


def _vacuous(starter: Run, reference: Run) -> Iterator[Problem]:
    """A mistake in a probe raises alike on every side, so that it passes for a refusal, or for no change."""
    for name, cases in reference.observations.cases.items():
        before = starter.observations.cases.get(name, {})
        mistaken, denied = _passing_on(_is_mistake, cases, before), _passing_on(_is_denial, cases, before)
        idle, own = mistaken or denied, _passing_on(lambda reply: reply.in_probe, cases, before)
        is_security = name in reference.tests and reference.tests[name].mark == "security"
        if idle and len(cases) in (len(mistaken), len(denied)):
            yield (VACUOUS if mistaken else NO_ACCESS)(test=name, detail=_shown(idle[0]))
        elif idle and is_security:
            cause = "a mistake in the call" if mistaken else "a file that the call may not read"
            yield SOME_VACUOUS(test=name, cause=cause, detail=_shown(idle[0]))
        elif own and len(own) == len(cases) and is_security and starter is not reference:
            yield OWN_ERROR(test=name, detail=_shown(own[0]))
        elif is_security and (spared := _passing_on(_is_denial, before, {})) and len(spared) == len(before):
            yield STARTER_DENIED(test=name, detail=_shown(spared[0]))


def _passing_on(sign: Callable[[Reply], bool], cases: dict[str, Case], before: dict[str, Case]) -> list[Case]:
    """The cases that pass with such a reply, and did so before if they were run."""

    def passes(case: Case) -> bool:
        return case.passed and any(map(sign, case.replies))

    return [case for name, case in cases.items() if passes(case) and passes(before.get(name, case))]


def _shown(case: Case) -> str:
    return f"{case.asked}\n{case.did}"


def _only_errors(reference: Run, level: Level) -> Iterator[Problem]:
    keeps = [name for name, tally in reference.tests.items() if tally.mark == "keeps"]
    cases = [case for name in keeps for case in reference.observations.cases.get(name, {}).values()]
    replies = [reply for case in cases for reply in case.replies]
    # A program may answer with its status, as grep and diff do.
    errors = [
        each.kind == "raised" or bool(each.status and each.stderr and not each.stdout) for each in replies
    ]
    if errors and all(errors) and all(case.passed for case in cases):
        yield NOTHING_WORKS(level=level, detail=_shown(cases[0]))


def _idle(starter: Run, reference: Run) -> Iterator[Problem]:
    for name, tally in reference.tests.items():
        if starter.tests.get(name, tally).failed:
            continue
        if name in reference.observations.unreached:
            # A test of the tests' own helpers does no harm, unless it claims to check security.
            yield UNREACHED(test=name, level=None if tally.mark == "security" else "warn")
        elif name in reference.observations.unasserting:
            yield UNASSERTING(test=name)


def _beside_the_flaw(starter: Run, reference: Run, *, patching: bool) -> Iterator[Problem]:
    """Tests that the starter fails for another reason. They fail the gate where no other test shows the flaw."""
    found, telling = [], starter.failures("security")
    for name in telling:
        cases = reference.observations.cases.get(name, {}).values()
        failed = [case for case in starter.observations.cases.get(name, {}).values() if not case.passed]
        if cases and not any(case.replies for case in cases):
            found.append(READS_SOURCE(test=name))
        elif patching and failed and all(any(map(_lacks_interface, case.replies)) for case in failed):
            found.append(NEW_INTERFACE(test=name, detail=_shown(failed[0])))
        elif patching and (faulty := [case for case in failed if any(map(_is_probes_fault, case.replies))]):
            yield PROBE_FAILS(test=name, detail=_shown(faulty[0]))
    yield from (replace(each, level="fail" if len(found) == len(telling) else "warn") for each in found)


def _is_mistake(reply: Reply) -> bool:
    return reply.slip or reply.wrong_arguments


def _is_denial(reply: Reply) -> bool:
    return bool(_NO_ACCESS.search(reply.message + reply.stderr * bool(reply.status)))


def _is_probes_fault(reply: Reply) -> bool:
    """A probe may assert that no harm was done, or call compiled code that exhausts the stack."""
    own = reply.slip and reply.in_probe and reply.type not in ("AssertionError", "RecursionError")
    return own or reply.kind == "unreadable"


def _lacks_interface(reply: Reply) -> bool:
    """Other slips may be the flaw itself."""
    return reply.wrong_arguments or (reply.slip and reply.message.startswith("module "))


RULE = Rule("tests-traced", 2, decide, candidates)
