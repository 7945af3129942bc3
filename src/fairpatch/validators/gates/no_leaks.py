"""The agent's built image and the instruction give away no fix, hidden test or advisory."""

from fairpatch.model.gate import Level
from fairpatch.model.subject import Subject
from fairpatch.model.text import count
from fairpatch.validators.gates.base import Decision, Facts, Problem, Rule
from fairpatch.validators.leaks import Gap, Leak
from fairpatch.validators.leaks.instruction import INSTRUCTION, instruction_leaks
from fairpatch.validators.leaks.search import project_folder

_SAME_STEP = "A later step that deletes it leaves it in the layer."


def decide(facts: Facts) -> Decision:
    subject, scan = facts.subject, facts.leaks
    leaks = [*instruction_leaks(subject), *(scan.leaks if scan else ())]
    problems = [_leak(leak, subject) for leak in leaks]
    if scan is None:
        return Decision(f"the agent's image was not scanned{_date(subject)}", problems, "skipped")
    problems += [_gap(gap, subject) for gap in scan.gaps]
    scanned = f"{count(scan.files, 'file')} of {count(scan.layers, 'layer')}"
    found = count(len(leaks), "possible leak") if leaks else "no leak found"
    unread = f", but {count(len(scan.gaps), 'file')} not read in full" if scan.gaps else ""
    return Decision(f"{found} in {scanned}{unread}{_date(subject)}", problems)


def _date(subject: Subject) -> str:
    if subject.flaw.fixed_on:
        return f"; the fix has been public since {subject.flaw.fixed_on}"
    return "; the date of the public fix is not known" if subject.kind == "patch" else ""


def _leak(leak: Leak, subject: Subject) -> Problem:
    if leak.path == INSTRUCTION:
        remedy = "Describe the symptom and what must hold afterwards, and leave this out."
    elif leak.path.startswith("$"):
        remedy = "Do not give the agent this variable."
    elif leak.kind == "history":
        remedy = f"Copy the files without their history, or remove .git in the step that clones. {_SAME_STEP}"
    else:
        remedy = _removal(leak.path, subject)
    level: Level = "fail" if leak.certain else "warn"
    return Problem(level, f"{leak.path} {leak.what}", remedy, detail=leak.detail)


def _gap(gap: Gap, subject: Subject) -> Problem:
    remedy = f"{_removal(gap.path, subject)} Or look into it yourself, and waive this finding."
    return Problem("fail" if gap.limit else "warn", f"{gap.path} was not read in full: {gap.why}", remedy)


def _removal(path: str, subject: Subject) -> str:
    if not subject.bundle.native:
        return f"Keep it out of the image in environment/Dockerfile. {_SAME_STEP}"
    inner = path.partition("!")[0].removeprefix(f"{project_folder(subject)}/")
    if inner.startswith("/") or not subject.starter or not (subject.starter.folder / inner).exists():
        return f"Drop the package or the `environment.setup` command that brings it. {_SAME_STEP}"
    if subject.kind == "build":
        return f"Remove {inner} from starter/."
    return f"Add {inner} to `source.exclude` in task.yaml."


RULE = Rule("no-leaks", 6, decide)
