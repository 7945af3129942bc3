"""Harbor would load the bundle, and hand the submission to the verifier."""

from fairpatch.harbor.validity import problems
from fairpatch.validators.gates.base import Decision, Facts, Problem, Rule


def decide(facts: Facts) -> Decision:
    found = [Problem("fail", problem, remedy) for problem, remedy in problems(facts.subject.bundle.folder)]
    return Decision("Harbor can load the bundle and hand the submission over", found)


RULE = Rule("harbor-valid", 4, decide)
