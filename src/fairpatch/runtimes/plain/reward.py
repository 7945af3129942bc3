"""The run that a foreign verifier left in /logs/verifier."""

import re

from fairpatch.harbor.rewards import REWARD_FILES, NoReward, outcome_of, reward_of
from fairpatch.model.run import Candidate, Run
from fairpatch.model.text import shorten
from fairpatch.runtimes.boxes import Box

VERIFIER_OUTPUT = "/logs/verifier/test-stdout.txt"
_KEPT_BYTES = 1 << 20
_SHOWN_LINES = 10
_FAILURE = re.compile(r"^\s*(?:FAIL|ERROR|not ok\b|--- FAIL|E {2,}\S|\w*(?:Error|Exception)\b)")


def graded(candidate: Candidate, verifier: Box, key: str | None, complaint: str) -> Run:
    logs = verifier.read_files("/logs/verifier", (*REWARD_FILES, "test-stdout.txt"), _KEPT_BYTES)
    said = _telling(logs.get("test-stdout.txt", b"").decode(errors="replace") + complaint)
    try:
        reward = reward_of(logs, key)
    except NoReward as why:
        return Run(candidate=candidate.name, outcome="void", detail="\n".join((str(why), *said)))
    if outcome_of(reward) == "accept":
        return Run(candidate=candidate.name, outcome="accept")
    return Run(candidate=candidate.name, outcome="reject", detail="\n".join((f"reward {reward:g}", *said)))


def _telling(output: str) -> list[str]:
    """The first lines that speak of a failure, or else the last lines."""
    lines = [shorten(line.rstrip(), 300) for line in output.splitlines() if line.strip()]
    return [line for line in lines if _FAILURE.match(line)][:_SHOWN_LINES] or lines[-_SHOWN_LINES:]
