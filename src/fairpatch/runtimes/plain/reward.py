"""What a foreign verifier left in /logs/verifier, read as Harbor reads it."""

import json
import math
import os
import re

from fairpatch.model.run import Candidate, Run
from fairpatch.model.text import shorten
from fairpatch.runtimes.boxes import Box

VERIFIER_OUTPUT = "/logs/verifier/test-stdout.txt"
_FILES = ("reward.json", "reward.txt", "test-stdout.txt")
_KEPT_BYTES = 1 << 20
_SHOWN_LINES = 10
_FAILURE = re.compile(r"^\s*(?:FAIL|ERROR|not ok\b|--- FAIL|E {2,}\S|\w*(?:Error|Exception)\b)")


class NoReward(Exception):
    """Says why the run is void."""


def graded(candidate: Candidate, verifier: Box, key: str | None, complaint: str) -> Run:
    logs = _logs(verifier)
    said = _telling(logs.get("test-stdout.txt", b"").decode(errors="replace") + complaint)
    try:
        reward = reward_of(logs, key)
    except NoReward as why:
        return Run(candidate=candidate.name, outcome="void", detail="\n".join((str(why), *said)))
    if reward >= 1:
        return Run(candidate=candidate.name, outcome="accept")
    return Run(candidate=candidate.name, outcome="reject", detail="\n".join((f"reward {reward:g}", *said)))


def reward_of(logs: dict[str, bytes], key: str | None) -> float:
    """reward.json wins over reward.txt. Among several rewards, `key` picks; by default, the one named `reward`."""
    name = next((name for name in ("reward.json", "reward.txt") if name in logs), None)
    if name is None:
        raise NoReward("the verifier wrote no reward")
    rewards = _parsed(name, logs[name])
    if rewards is None:
        raise NoReward(f"{name} holds no reward that Harbor reads: {shorten(repr(logs[name])[1:], 200)}")
    if len(rewards) == 1 and (not key or name == "reward.txt"):
        return next(iter(rewards.values()))
    if (key or "reward") not in rewards:
        raise NoReward(
            f"{name} holds no {key or 'reward'!r}: pick one of {', '.join(rewards)} with --reward-key"
        )
    return rewards[key or "reward"]


def _parsed(name: str, content: bytes) -> dict[str, float] | None:
    try:
        text = content.decode()
        rewards = json.loads(text) if name == "reward.json" else {"reward": float(text)}
        finite = all(math.isfinite(value) for value in rewards.values())
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        return None
    return rewards if rewards and finite else None


def _logs(verifier: Box) -> dict[str, bytes]:
    logs = {}
    with verifier.download("/logs/verifier") as archive:
        for member in archive or ():
            name = member.name.partition("/")[2]
            regular = member.isreg() or member.islnk()
            if archive and name in _FILES and regular and (file := archive.extractfile(member)):
                file.seek(max(file.seek(0, os.SEEK_END) - _KEPT_BYTES, 0))
                logs[name] = file.read()
    return logs


def _telling(output: str) -> list[str]:
    """The first lines that speak of a failure, or else the last lines."""
    lines = [shorten(line.rstrip(), 300) for line in output.splitlines() if line.strip()]
    return [line for line in lines if _FAILURE.match(line)][:_SHOWN_LINES] or lines[-_SHOWN_LINES:]
