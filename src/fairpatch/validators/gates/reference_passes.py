"""The reference is accepted, through solve.sh and within the declared limits."""

from fairpatch.validators.gates.base import Decision, Facts, Rule, about_run, ungraded


def decide(facts: Facts) -> Decision:
    run = facts.first("reference")
    if run is None:
        return Decision("there is no reference to run", status="skipped")
    if run.observations.starter_broken:
        return Decision("not graded: the starter does not build or load", status="skipped")
    problems = list(ungraded([run]))
    if not problems and run.outcome != "accept":
        remedy = "Mend the reference, or the test if it asks for more than the instruction does."
        problems.append(about_run(run, "fail", f"is rejected ({run.reason or 'reward 0'})", remedy))
    return Decision("the reference is accepted", problems)


RULE = Rule("reference-passes", 4, decide)
