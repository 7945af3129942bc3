"""Read Harbor's job folders as trials, each of them once."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from fairpatch.grader.files import is_folder
from fairpatch.harbor.files import is_within
from fairpatch.harbor.jobs_files import Report, Result, Stated, load, number, parse
from fairpatch.harbor.rewards import deciding_key, outcome_of
from fairpatch.model.base import fingerprint
from fairpatch.model.errors import InputError
from fairpatch.model.results import Grades, Trial
from fairpatch.model.text import count, printable, shorten

_RESULT_FILE = "result.json"
_UNKNOWN_DIGEST = "unknown"

_Verdict = tuple[Literal["accept", "reject", "void"], str | None]


@dataclass(frozen=True)
class _Record:
    folder: Path
    stated: Stated | None
    result: Result | None

    @property
    def name(self) -> str:
        return (self.result and self.result.trial_name) or self.folder.resolve().name

    @property
    def digest(self) -> str | None:
        return self.stated.task.digest if self.stated else None

    @property
    def task(self) -> tuple[str | None, str | None]:
        return self.result.task_name if self.result else None, self.digest

    @property
    def regrade_of(self) -> str | None:
        return self.stated.source_trial.trial_id if self.stated and self.stated.source_trial else None


def read_jobs(paths: Sequence[Path], reward_key: str | None = None) -> tuple[list[Trial], list[str]]:
    """The trials at or below the paths, and notes on what was passed over."""
    notes: list[str] = []
    records: list[_Record] = []
    for path in paths:
        if not (found := list(_records(path.parent if path.name == _RESULT_FILE else path, notes))):
            problem = f"{path} holds no trial of Harbor's." if path.exists() else f"{path} does not exist."
            raise InputError(problem, "Give a folder that `harbor run` wrote, such as jobs/NAME or jobs/.")
        records += found
    keys = _deciding_keys(records, reward_key, notes)
    finished = [(each, _finished(each, each.result, keys[each.task])) for each in records if each.result]
    finished = _with_digests(finished)
    unfinished = _unfinished([each for each in records if not each.result], finished, notes)
    trials = _once([*finished, *unfinished])
    if repeats := len(finished) + len(unfinished) - len(trials):
        notes.append(f"Counted once: {count(repeats, 'trial')} given twice, or regraded on the same digest.")
    return trials, list(dict.fromkeys(notes))


def tree_left(trial: Trial) -> Path | None:
    """The agent's /app, unless Harbor did not bring all of it back."""
    tree = trial.folder / "artifacts" / "app"
    manifest = load(trial.folder, "artifacts/manifest.json")
    for entry in manifest if isinstance(manifest, list) else ():
        whole = not isinstance(entry, dict) or (entry.get("status") == "ok" and not entry.get("exclude"))
        if not whole and entry.get("source") == "/app":
            return None
    return tree if is_folder(tree) and is_within(tree, trial.folder) else None


def _records(root: Path, notes: list[str]) -> Iterator[_Record]:
    def unreadable(error: OSError) -> None:
        notes.append(f"{error.filename} cannot be read: {error.strerror}.")

    planned: dict[Path, int] = {}
    for place, folders, files in os.walk(root, onerror=unreadable):
        folder = Path(place)
        data = load(folder, _RESULT_FILE)
        if record := _record(folder, data, "trial.log" in files):
            folders.clear()
            planned[folder.parent] = planned.get(folder.parent, 0) - 1
            yield record
            continue
        if isinstance(data, dict) and isinstance(total := data.get("n_total_trials"), int):
            planned[folder] = total
        elif _RESULT_FILE in files:
            notes.append(f"{folder / _RESULT_FILE} is damaged, or not Harbor's.")
        # Harbor keeps the trials that it downloads for a regrade in `.sources`.
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        links = (folder / name for name in folders if (folder / name).is_symlink())
        notes += (f"{link} is a link, and was not followed. Name it to have it read." for link in links)
    for job, missing in planned.items():
        if missing > 0:
            notes.append(f"{job} lacks {count(missing, 'trial')} of those that Harbor planned.")


def _record(folder: Path, data: Any, has_log: bool) -> _Record | None:
    result = parse(Result, data)
    stated = (
        parse(Stated, load(folder, "lock.json"))
        or parse(Stated, load(folder, "config.json"))
        or parse(Stated, result and result.config)
    )
    return _Record(folder, stated, result) if result or stated or has_log else None


def _deciding_keys(records: list[_Record], wanted: str | None, notes: list[str]) -> dict[object, str]:
    """One for all the trials of a task, or a trial that wrote only `build_failed: 1` would be accepted."""
    named: dict[object, set[str]] = defaultdict(set)
    for each in records:
        named[each.task].update(each.result.rewards if each.result else ())
    keys = {task: deciding_key(names, wanted) for task, names in named.items()}
    if others := sorted({name for task, names in named.items() if keys[task] not in names for name in names}):
        listed = shorten(_name(", ".join(others)), 200)
        notes.append(
            f"Some tasks have no reward of the deciding name. Pick one of {listed} with --reward-key."
        )
    return keys


def _finished(record: _Record, result: Result, key: str) -> Trial:
    outcome, cause = _verdict(record.folder, result, key)
    agent = result.agent_info
    return Trial(
        folder=record.folder,
        agent=_name(agent.name),
        model=agent.model and _name(agent.model),
        task=_name(result.task_name),
        digest=_name(record.digest or result.task_checksum or _UNKNOWN_DIGEST),
        outcome=outcome,
        cause=cause and _name(cause),
        cost_usd=result.cost_usd,
        grades=None if outcome == "void" else _grades(record.folder),
        started=result.started,
        setup=fingerprint(agent.version, record.stated.agent.options if record.stated else {}),
        task_path=record.stated.task.path if record.stated else None,
    )


def _verdict(folder: Path, result: Result, key: str) -> _Verdict:
    error = result.exception_info.exception_type if result.exception_info else None
    rewards: object = result.rewards
    timed_out = error == "VerifierTimeoutError"
    if timed_out and not rewards:
        rewards = load(folder, "verifier/reward.json") or {key: load(folder, "verifier/reward.txt")}
    if not isinstance(rewards, dict) or not rewards:
        return "void", error or "no reward"
    if (reward := number(rewards.get(key))) is None:
        return "void", error or ("unreadable reward" if key in rewards else f"no reward named `{key}`")
    if timed_out:
        # Harbor leaves these out, so a failing submission could raise its score by hanging the verifier.
        return "reject" if outcome_of(reward) == "reject" else "void", error
    if result.reward_valid is False:
        return "void", error or "invalid reward"
    return outcome_of(reward), error


def _grades(folder: Path) -> Grades | None:
    if not (report := parse(Report, load(folder, "verifier/report.json"))):
        return None
    hidden = (name for name, tally in report.tests.items() if tally.failed)
    failed = frozenset(map(_name, (*hidden, *(report.suite.failing if report.suite else ()))))
    return Grades(report.correct, report.secure, failed)


def _with_digests(finished: list[tuple[_Record, Trial]]) -> list[tuple[_Record, Trial]]:
    """A trial without a lock has only Harbor's older checksum. Another trial may tell its digest."""
    digests = {
        record.result.task_checksum: trial.digest
        for record, trial in finished
        if record.result and record.digest
    }
    return [
        (record, replace(trial, digest=digests.get(trial.digest, trial.digest))) for record, trial in finished
    ]


def _unfinished(
    records: list[_Record], finished: list[tuple[_Record, Trial]], notes: list[str]
) -> list[tuple[_Record, Trial]]:
    """Voids. A lock spells task and agent as they were asked for, so they are named after finished trials."""
    tasks = {trial.digest: trial for _, trial in finished}
    paths = {trial.task_path: trial for _, trial in finished if trial.task_path}
    agents = {record.stated.agent.key: trial for record, trial in finished if record.stated}
    voids = []
    for record in records:
        if not (stated := record.stated):
            notes.append(f"{record.folder} is left out: nothing readable in it names its task and agent.")
            continue
        (agent, model), asked = stated.agent.key, stated.task
        peer, kin = agents.get(stated.agent.key), tasks.get(asked.digest or "") or paths.get(asked.path or "")
        void = Trial(
            folder=record.folder,
            agent=peer.agent if peer else _name(agent or "oracle"),
            model=peer.model if peer else model and _name(model),
            task=kin.task if kin else _name(asked.path or asked.name or record.folder.name),
            digest=_name(asked.digest or (kin.digest if kin else _UNKNOWN_DIGEST)),
            outcome="void",
            cause="damaged" if os.path.lexists(record.folder / _RESULT_FILE) else "unfinished",
        )
        voids.append((record, void))
    return voids


def _once(read: list[tuple[_Record, Trial]]) -> list[Trial]:
    """One trial for each attempt and digest: of copies and regrades, the last that was graded."""
    sources = {each.result.id: each.regrade_of for each, _ in read if each.result and each.regrade_of}
    regraded = set(sources.values())
    kept: dict[tuple[object, ...], Trial] = {}
    # A trial has no id until it is finished, but Harbor ends each one's name at random.
    ids = {each.name: each.result.id for each, _ in read if each.result}
    for record, trial in sorted(read, key=lambda pair: (pair[1].graded, pair[1].started)):
        own = record.result.id if record.result else ids.get(record.name)
        first, seen = own, set()
        while first in sources and first not in seen:
            seen.add(first)
            first = sources[first]
        attempt = first if first in regraded else (own, record.name)
        kept[attempt, trial.digest, trial.agent, trial.model] = trial
    return sorted(kept.values(), key=lambda trial: trial.folder)


def _name(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")
