"""The agent's built image and the instruction give away no fix, hidden test, expected value or advisory."""

import re
from collections.abc import Iterator
from typing import Any

from fairpatch.model.base import sha256
from fairpatch.model.gate import Level
from fairpatch.model.subject import Subject
from fairpatch.model.text import count, shorten
from fairpatch.reading import read_bytes
from fairpatch.sources.roles import role_of
from fairpatch.validators.findings import FindingKind, Problem
from fairpatch.validators.leaks import Gap, Leak
from fairpatch.validators.leaks.instruction import INSTRUCTION, instruction_leaks
from fairpatch.validators.leaks.needles import REFERENCE, needles
from fairpatch.validators.rules import Decision, Proof, Rule, harbors_access, skipped

_LEAK = "{path} {what}"
_BUILD_FILE = re.compile(r"/(Dockerfile[^/]*|docker-compose[^/]*)$")
_SAME_STEP = "A later step that deletes it leaves it in the layer."

IN_INSTRUCTION = FindingKind(
    "leak-in-instruction",
    "fail",
    _LEAK,
    "Describe the symptom and what must hold afterwards, and leave this out.",
)
IN_VARIABLE = FindingKind("leak-in-variable", "fail", _LEAK, "Do not give the agent this variable.")
IN_HISTORY = FindingKind(
    "leak-in-history",
    "fail",
    _LEAK,
    f"Copy the files without their history, or remove .git in the step that clones. {_SAME_STEP}",
)
IN_IMAGE = FindingKind("leak-in-image", "fail", _LEAK, "{removal}")
ANSWERS_IN_IMAGE = FindingKind(
    "answers-in-image",
    "fail",
    _LEAK,
    "{removal} If it is an input that the agent needs, name it in the instruction.",
)
IN_INSTALLATION = FindingKind(
    "leak-in-installation",
    "fail",
    "installing {agent} brings {path}, which {what}",
    "Do not run {agent} on this task. An agent that runs outside the container, such as terminus-2, brings no code.",
)
IN_BUILD_FOLDER = FindingKind(
    "leak-in-build-folder",
    "warn",
    _LEAK,
    "Keep it out of the agent's image. A full audit tells whether it is in it.",
)
UNRECOGNISABLE = FindingKind(
    "fix-unrecognisable",
    "warn",
    "the reference adds only very short lines, or ones that its files have, so a copy of it cannot be found",
    "Check for yourself that the image and the instruction hold no patch and no fixed copy.",
)
UNSCANNED = FindingKind("unscanned", "void", "{what}", "{remedy}")
UNREAD = FindingKind(
    "unread-file",
    "fail",
    "{path} was not read in full: {why}",
    "{removal} Or look into it yourself, and waive this finding.",
)


def decide(proof: Proof) -> Decision:
    subject, scan = proof.subject, proof.leaks
    leaks = [*instruction_leaks(subject), *(scan.leaks if scan else ())]
    problems = [_leak(leak, subject) for leak in leaks]
    if scan is None:
        return skipped("the agent's image was not scanned", [*problems, *_in_build_folder(subject)])
    known = {role_of(needle.path) for needle in needles(subject) if needle.origin == REFERENCE}
    if subject.reference and known <= {"notes", "test"}:
        problems.append(UNRECOGNISABLE(about=sha256(subject.reference)))
    problems += [_gap(gap, subject) for gap in scan.gaps]
    problems += [UNSCANNED(what=each.what, remedy=each.remedy, detail=each.detail) for each in scan.unscanned]
    scanned = f"{count(scan.files, 'file')} of {count(scan.layers, 'layer')}"
    scanned += f", with {', '.join(scan.agents)} installed" if scan.agents else ""
    found = count(len(leaks), "possible leak") if leaks else "no leak found"
    unread = f", but {count(len(scan.gaps), 'file')} not read in full" if scan.gaps else ""
    shared = f"; taken for the task's input: {shorten(', '.join(scan.shared), 200)}" if scan.shared else ""
    date = f"; the fix has been public since {subject.flaw.fixed_on}" if subject.flaw.fixed_on else ""
    unknown = "; the date of the public fix is not known" * (subject.kind == "patch")
    return Decision(f"{found} in {scanned}{unread}{shared}{date or unknown}", problems)


def _in_build_folder(subject: Subject) -> Iterator[Problem]:
    """Of a task that brings its own environment/, which may or may not all go into the image."""
    files = {name: digest for name, digest in subject.inputs.items() if name.startswith("environment/")}
    solutions = {subject.inputs.get(name): name for name, text in subject.solution.items() if text.strip()}
    for name, digest in files.items() if subject.solution else ():
        path, what = subject.bundle.folder / name, None
        if digest in solutions:
            what = f"is a copy of {solutions[digest]}"
        elif subject.flaw.advisories and not _BUILD_FILE.search(name) and path.stat().st_size < 1 << 20:
            content = read_bytes(path).upper()
            what = next(
                (f"names {each}" for each in subject.flaw.advisories if each.upper().encode() in content),
                None,
            )
        if what:
            yield IN_BUILD_FOLDER(path=name, what=what)


def date_of_the_fix(proof: Proof) -> Iterator[str]:
    """Where the summary of a clean scan does not give it."""
    if (date := proof.subject.flaw.fixed_on) and (not proof.leaks or proof.leaks.leaks):
        yield f"The fix has been public since {date}."


def _leak(leak: Leak, subject: Subject) -> Problem:
    facts: dict[str, Any] = {"path": leak.path, "what": leak.what}
    if leak.agent:
        kind, facts["agent"] = IN_INSTALLATION, leak.agent
    elif leak.path == INSTRUCTION:
        kind = IN_INSTRUCTION
    elif leak.path.startswith("$"):
        kind = IN_VARIABLE
    elif leak.kind == "history":
        kind = IN_HISTORY
    else:
        kind = ANSWERS_IN_IMAGE if leak.kind == "answers" else IN_IMAGE
        facts["removal"] = _removal(leak.path, subject)
    level: Level = "fail" if leak.certain else "warn"
    # An installer's paths vary from run to run.
    about = (leak.agent or leak.path, leak.what, leak.content)
    return kind(about=about, level=level, detail=leak.detail, **facts)


def _gap(gap: Gap, subject: Subject) -> Problem:
    level: Level = "fail" if gap.limit else "warn"
    about = (gap.path, gap.why, gap.content)
    return UNREAD(path=gap.path, why=gap.why, removal=_removal(gap.path, subject), about=about, level=level)


def _removal(path: str, subject: Subject) -> str:
    inner = path.partition("!")[0].removeprefix(f"{subject.project_folder}/")
    if inner.startswith("/") or not subject.starter or not (subject.starter.folder / inner).exists():
        return f"Drop the package or the `environment.setup` command that brings it. {_SAME_STEP}"
    if subject.kind == "build":
        return f"Remove {inner} from starter/."
    return f"Add {inner} to `source.exclude` in task.yaml."


RULE = Rule("no-leaks", 6, decide, needs_to_pass=[harbors_access], notes=date_of_the_fix, scans_image=True)
