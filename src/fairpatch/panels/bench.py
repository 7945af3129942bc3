"""Who sits on a task's panel, and how their votes become an answer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fairpatch.model.errors import CannotRun, InputError
from fairpatch.model.judge import Judge
from fairpatch.model.panel import Answer, PanelVerdict, Vote
from fairpatch.model.settings import SETTINGS_FILE, Settings
from fairpatch.panels.calls import Caller, CallOptions
from fairpatch.panels.keys import key_of
from fairpatch.panels.prompts import Rubrics

_EXAMPLE = """\
judges:
  - {name: gpt, provider: openai, model: gpt-6.2-sol}              # key in OPENAI_API_KEY
  - {name: claude, provider: anthropic, model: claude-sonnet-5-6}  # key in ANTHROPIC_API_KEY"""


@dataclass(frozen=True)
class Bench:
    judges: list[Judge]
    quorum: int
    rubrics: Rubrics
    folder: Path
    options: CallOptions
    warnings: list[str]

    def caller(self) -> Caller:
        return Caller(self.judges, self.folder, self.options)

    def answer(self, question: int, votes: Sequence[Vote], failed_gates: Sequence[str] = ()) -> Answer:
        """Where a small quorum lets both sides reach it, the fails decide."""
        passes, fails = ([vote.judge for vote in votes if vote.verdict == each] for each in ("pass", "fail"))
        verdict: PanelVerdict
        if failed_gates or len(fails) >= self.quorum:
            verdict, dissent = "fail", passes
        elif len(passes) >= self.quorum:
            verdict, dissent = "pass", fails
        else:
            verdict, dissent = "open", []
        return Answer(
            question=question,
            verdict=verdict,
            votes=list(votes),
            dissent=dissent,
            failed_gates=list(failed_gates),
        )


@dataclass(frozen=True)
class Secret:
    """Why some material goes only to judges with `sees_held_out`, and how to make it public."""

    why: str
    remedy: str


def seat(settings: Settings, file: Path | None, options: CallOptions, secret: Secret | None) -> Bench:
    """Raises whatever can be known to be wrong before anything is built or paid for."""
    if not settings.judges or not file:
        where = f"to {file}" if file else f"in a {SETTINGS_FILE} in the folder that holds your tasks"
        raise CannotRun(
            "No judge is configured, so the questions that need a panel stay open.",
            f"Add one or more {where}:\n\n{_EXAMPLE}",
        )
    judges = [judge for judge in settings.judges if judge.sees_held_out or not secret]
    quorum = settings.quorum or len(judges) // 2 + 1
    if quorum > len(settings.judges):
        raise InputError(
            f"{file}: a quorum of {quorum} needs as many judges.", "Lower `quorum`, or add judges."
        )
    if secret and quorum > len(judges):
        raise CannotRun(
            f"{secret.why}, so it goes only to a judge with `sees_held_out: true`. "
            + (f"The quorum needs {quorum} of those." if judges else "No judge has that."),
            f"{secret.remedy}, or set `sees_held_out: true` in {file} on a judge that may see it.",
        )
    rubrics = Rubrics(file.parent / settings.rubrics if settings.rubrics else None)
    for judge in judges:
        _check_ready(judge, options)
    warnings = _warnings(judges, rubrics)
    if secret and (absent := [judge.name for judge in settings.judges if judge not in judges]):
        warnings.append(
            f"{secret.why}, so it was kept from {', '.join(absent)}, without `sees_held_out: true`."
        )
    return Bench(judges, quorum, rubrics, file.parent, options, warnings)


def _check_ready(judge: Judge, options: CallOptions) -> None:
    if math.isfinite(options.budget.limit) and not judge.prices:
        raise InputError(
            f"The judge {judge.name} has no `prices`, so a budget cannot be kept.",
            "Add `prices: {input: DOLLARS, output: DOLLARS}`, each for a million tokens; 0 if it is free.",
        )
    if not options.dry_run:
        key_of(judge)


def _warnings(judges: list[Judge], rubrics: Rubrics) -> list[str]:
    warnings = []
    if len({judge.kin for judge in judges}) == 1:
        warnings.append(
            f"All judges are of one family ({judges[0].kin}), and such judges err together. "
            "Add one of another, or state each judge's `family`."
        )
    if rubrics.replaced:
        warnings.append(f"The set replaces these rubrics with its own: {', '.join(rubrics.replaced)}.")
    return warnings
