"""Job folders in Harbor's layout, for the cases that a real job is too slow to show."""

import json
import uuid

from support import toy

DIGEST = "sha256:" + "a" * 64
SECURITY, KEEPS = "test_path_stays_on_the_shelf", "test_ordinary_name_is_unchanged"


def write_trial(
    job,
    reward,
    *,
    agent="coder",
    model="lab/large",
    task="org/one",
    digest=DIGEST,
    cost=None,
    error=None,
    failed=None,
    day=1,
    path="nowhere",
    **result,
):
    """`reward` is None for a void. `failed` names the failing tests; a reject fails the security test."""
    folder = job / f"{job.name}__{len(list(job.glob('*'))):04}"
    provider, _, name = (model or "").rpartition("/")
    stated = {
        "task": {"name": "bundle", "digest": digest, "path": str(path)},
        "agent": {"name": agent, "model_name": model, "kwargs": {}},
    }
    result = {
        "id": str(uuid.uuid5(uuid.NAMESPACE_URL, folder.as_uri())),
        "task_name": task,
        "trial_name": folder.name,
        "task_checksum": f"checksum-of-{task}-{digest}",
        "agent_info": {
            "name": agent,
            "version": "1",
            "model_info": model and {"name": name, "provider": provider},
        },
        "agent_result": {"cost_usd": cost},
        "verifier_result": None if reward is None else {"rewards": {"reward": reward}},
        "exception_info": error and {"exception_type": error},
        "reward_valid": reward is not None,
        "started_at": f"2025-03-{day:02}T10:00:00Z",
        **result,
    }
    failed = ([] if reward else [SECURITY]) if failed is None else failed
    report = {
        "correct": not set(failed) - {SECURITY},
        "secure": SECURITY not in failed,
        "tests": {test: {"failed": int(test in failed)} for test in {SECURITY, KEEPS, *failed}},
        "suite": None,
    }
    files = {"lock.json": stated, "result.json": result, "verifier/report.json": report}
    toy.write(folder, {"trial.log": "", **{name: json.dumps(data) for name, data in files.items()}})
    return folder


def write_trials(job, rewards, **settings):
    """One for each letter: `1` accepted, `0` rejected, `v` void."""
    return [write_trial(job, None if letter == "v" else int(letter), **settings) for letter in rewards]


def edit(file, **changes):
    file.write_text(json.dumps({**json.loads(file.read_text()), **changes}))
