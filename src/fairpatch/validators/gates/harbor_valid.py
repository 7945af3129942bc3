"""Harbor would load the bundle, and hand the submission to the verifier."""

from fairpatch.harbor.validity import defects
from fairpatch.validators.gates.base import Decision, Facts, Problem, Rule

_DO_WITHOUT = "Make the task do without it. Harbor would grant it, so read the task before you run it there."


def decide(facts: Facts) -> Decision:
    bundle = facts.subject.bundle
    problems = [Problem(each.level, each.problem, each.remedy) for each in defects(bundle.folder)]
    problems += [
        Problem("warn", f"refused: {each.where} asks for {each.what}", _DO_WITHOUT) for each in bundle.refused
    ]
    return Decision("" if problems else "Harbor can load the bundle and hand the submission over", problems)


RULE = Rule("harbor-valid", 4, decide)
