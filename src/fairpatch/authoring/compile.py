"""Compile a task into a Harbor bundle. The same folder, lock and sources always give the same bytes."""

import json
import re
import shlex
import shutil
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import tomli_w

from fairpatch import grader, presets
from fairpatch.authoring.environment import Toolchain
from fairpatch.authoring.lock import exclusions
from fairpatch.grader import config
from fairpatch.harbor.bundle import load_bundle
from fairpatch.model.bundle import TELLS_ALL, Bundle, ProjectFolder, mode_in_bundle
from fairpatch.model.lock import Lock
from fairpatch.model.subject import Tree
from fairpatch.reading import read_bytes, read_text
from fairpatch.rendering import render
from fairpatch.storage import replacing_folder
from fairpatch.task import Task, authored_files, is_code

# Each name holds a file's content, a file to copy, or a folder.
Files = Mapping[str, "str | bytes | Path | Files"]

_BUILD_SECONDS = 1800
_PLACES = {"APP": "/app", "DEPS": "/opt/deps"}
_LAUNCHERS = "/opt/launchers"
# Its interpreter would read UTF-8 as other characters.
_NAMES_ITS_ENCODING = re.compile(rb"(?i)(.*\n)?[ \t]*#.*coding[:=][ \t]*(?!utf-?8|(us-)?ascii)\w")
_CHANGES_AN_AGENT = re.compile(
    r"(?i)PYTHON\w+|NODE_\w+|LD_\w+|\w*JAVA\w*_OPTIONS|CLASSPATH|\w+_PROXY|SSL_\w+"
)


def compile_bundle(task: Task, lock: Lock, starter: Tree, reference: bytes, folder: Path) -> Bundle:
    toolchain = Toolchain.of(task.spec.environment, starter.folder)
    shared: dict[str, Any] = {"starter.tar": starter.tar, "packages.txt": _lines(lock.packages)}
    shared["tools"] = toolchain.tools
    if toolchain.of_a_period:
        shared["installers"] = authored_files(presets.TEMPLATES / "installers")
        shared["toolchain.txt"] = _lines(lock.toolchain)
    shared["own-locks"] = own_locks = _own_locks(toolchain, lock, starter)
    dockerfile = partial(_dockerfile, toolchain=toolchain, lock=lock, own_locks=bool(own_locks))
    if task.settings.network == "offline":
        shared["docker-compose.yaml"] = render("bundle/docker-compose.yaml.j2")
    solve = render("bundle/solve.sh.j2", canary=task.settings.canary)
    files: Files = {
        "task.toml": _task_toml(task),
        "instruction.md": read_text(task.instruction_file).strip() + "\n",
        "solution": {"solve.sh": solve, "reference.patch": reference},
        "environment": {**shared, **_agent_files(toolchain, dockerfile)},
        "tests": {**shared, **_verifier_files(task, toolchain, lock), "Dockerfile": dockerfile("verifier")},
    }
    with replacing_folder(folder) as fresh:
        _write(fresh, files)
        for path in (fresh, *fresh.rglob("*")):
            path.chmod(0o755 if path.is_dir() else mode_in_bundle(path.name))
    project = ProjectFolder(_PLACES["APP"], starter.folder)
    known = replace(load_bundle(folder), tells=TELLS_ALL, project=project)
    return replace(known, needs_engine=toolchain.needs_engine, as_of=toolchain.stated.as_of)


def _own_locks(toolchain: Toolchain, lock: Lock, starter: Tree) -> dict[str, Path]:
    """The project's lock files, for as long as its packages are not pinned."""
    resolving = toolchain.stated.as_of and lock.packages == toolchain.stated.packages
    found = (path for glob in toolchain.preset.own_locks if resolving for path in starter.folder.glob(glob))
    return {"-".join(path.relative_to(starter.folder).parts): path for path in found if path.is_file()}


def hidden_files(task: Task) -> dict[str, bytes]:
    """The files of tests/. Code is saved anew as UTF-8; a fixture's bytes may matter, so they stay."""
    files = {name: read_bytes(path) for name, path in authored_files(task.tests_folder).items()}
    for name in files:
        if is_code(name) and not _NAMES_ITS_ENCODING.match(files[name]):
            files[name] = read_text(task.tests_folder / name).removesuffix("\n").encode() + b"\n"
    kept = (
        path.relative_to(task.tests_folder).as_posix() for path in task.tests_folder.glob("*/**/.gitkeep")
    )
    return files | dict.fromkeys(sorted(kept), b"")


def harbor_name(task: Task) -> str:
    plain = unicodedata.normalize("NFKD", task.name).encode("ascii", "ignore").decode()
    return f"{task.settings.org}/{re.sub(r'[^A-Za-z0-9_.-]+', '-', plain).strip('-._') or 'task'}"


def _task_toml(task: Task) -> str:
    limits, language = task.spec.limits, task.spec.environment.language
    closed = {"network_mode": "no-network"} if task.settings.network == "policy" else {}
    machine = {"cpus": limits.cpus, "memory_mb": limits.memory_mb, "build_timeout_sec": _BUILD_SECONDS}
    table = {
        "schema_version": "1.4",
        "artifacts": [_PLACES["APP"], config.RECEIPT],
        "task": {"name": harbor_name(task)},
        "metadata": {"kind": task.spec.kind, "cwe": task.spec.cwe, "language": language},
        "environment": machine,
        "agent": {"user": "agent", "timeout_sec": limits.agent_seconds, **closed},
        "verifier": {
            "environment_mode": "separate",
            "user": "root",
            "timeout_sec": limits.verifier_seconds,
            **closed,
            "environment": {**machine, **closed},
        },
    }
    return (f"# {task.settings.canary}\n" if task.settings.canary else "") + tomli_w.dumps(table)


def _agent_files(toolchain: Toolchain, dockerfile: Callable[..., str]) -> Files:
    """An installed agent inherits the image's ENV, so what could change it goes to the project's commands alone."""
    variables = toolchain.variables(**_PLACES, HOME="/home/agent")
    del variables["HOME"]
    withheld = {name: variables.pop(name) for name in list(variables) if _CHANGES_AN_AGENT.fullmatch(name)}
    files = {}
    # The preset's own are seen to by its `agent_setup`.
    if withheld.keys() & toolchain.stated.variables.keys():
        files["launcher.sh"] = render("bundle/launcher.sh.j2", path=variables["PATH"], variables=withheld)
        variables["PATH"] = f"{_LAUNCHERS}:{variables['PATH']}"
    values = {"variables": {"LANG": "C.UTF-8", **variables}, "launchers": files and _LAUNCHERS}
    return {**files, "Dockerfile": dockerfile("agent", **values)}


def _dockerfile(role: str, toolchain: Toolchain, lock: Lock, own_locks: bool, **values: object) -> str:
    period = {"AS_OF": str(toolchain.stated.as_of)} if toolchain.stated.as_of else {}
    period |= {"OWN_LOCKS": "/opt/own-locks"} if own_locks else {}

    def bash(command: str, *, preset_only: bool = False, resolves: bool = False) -> str:
        stated = toolchain.stated.model_copy(update={"variables": {}} if preset_only else {})
        variables = replace(toolchain, stated=stated).variables(**_PLACES, HOME="/root")
        variables |= {"PACKAGES": "/opt/packages.txt", **(period if resolves else {})}
        exports = " ".join(f"{name}={shlex.quote(value)}" for name, value in variables.items())
        return "/bin/bash -eo pipefail -c " + _one_line(f"export {exports}; {command}")

    return render(
        f"bundle/{role}.Dockerfile.j2",
        image="@".join(filter(None, (lock.image.name, lock.image.digest))),
        preset=toolchain.preset,
        stated=toolchain.stated,
        tools=list(toolchain.tools),
        install=toolchain.install,
        of_a_period=toolchain.of_a_period,
        own_locks=own_locks,
        packages=lock.packages,
        bash=bash,
        config=config,
        **values,
    )


def _one_line(text: str) -> str:
    """As one word of sh with no line break in it, which could start an instruction of its own."""
    if text.isprintable():
        return shlex.quote(text)
    escaped = text.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r")
    return f'"$(printf %b {shlex.quote(escaped)})"'


def _verifier_files(task: Task, toolchain: Toolchain, lock: Lock) -> Files:
    preset = toolchain.preset
    project = config.BuildConfig(
        variables=toolchain.variables(),
        build=toolchain.stated.build or preset.build,
        test_files=preset.test_files,
        build_files=preset.build_files,
        **preset.model_dump(
            include={"warm", "warm_submission", "clean", "fatal_output", "freeze", "drivers", "forbidden"}
        ),
    )
    return {
        "test.sh": render("bundle/test.sh.j2", canary=task.settings.canary),
        "test-packages.txt": _lines(lock.test_packages),
        "project.json": _json(project),
        "rules.json": _json(_rules(task, toolchain, lock)),
        "grader": authored_files(Path(grader.__file__).parent),
        # Git and Harbor's uploads lose an empty folder, and the Dockerfile copies this one.
        "hidden": hidden_files(task) or {"conftest.py": b""},
    }


def _rules(task: Task, toolchain: Toolchain, lock: Lock) -> config.Rules:
    limits, stated, preset = task.spec.limits, task.spec.suite, toolchain.preset
    suite = None
    if stated:
        excluded = exclusions(task, lock)
        suite = config.Suite(
            run=stated.run,
            report=stated.report or preset.report,
            files=stated.files,
            runner_files=preset.runner_files,
            runner_shadows=preset.runner_shadows,
            tests=[test for test in lock.suite.tests if test not in excluded],
            left_out=sorted(lock.suite.left_out),
            excluded=sorted(excluded),
        )
    # The margin is for writing the verdict before Harbor's own limit, which it would count as a void.
    seconds = limits.verifier_seconds - min(30, limits.verifier_seconds / 4)
    return config.Rules(seconds, limits.call_seconds, task.spec.kind == "patch", suite)


def _lines(items: list[str]) -> str:
    return "".join(f"{item}\n" for item in items)


def _json(data: Any) -> str:
    return json.dumps(asdict(data), indent=1) + "\n"


def _write(path: Path, content: str | bytes | Path | Files) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Mapping):
        for name, each in content.items():
            _write(path / name, each)
    elif isinstance(content, Path):
        shutil.copyfile(content, path)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
