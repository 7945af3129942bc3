"""From a plain Harbor task to a subject. The task is only ever read."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from fairpatch.authoring.detect import detect
from fairpatch.harbor.bundle import load_bundle, unreadable_bundle
from fairpatch.harbor.config import Config, read_config
from fairpatch.harbor.files import own_text, task_files
from fairpatch.harbor.rewards import full_marks
from fairpatch.harbor.validity import defects, instruction_files
from fairpatch.model.bundle import ProjectFolder
from fairpatch.model.errors import InputError, NoImage
from fairpatch.model.run import Candidate, Expected, Run
from fairpatch.model.subject import Flaw, Subject, Tree, as_told
from fairpatch.reading import decode, read_bytes, sha256_file
from fairpatch.runtimes.runner import Runner
from fairpatch.sources import patches
from fairpatch.validators.gates.instruction_clean import advisories_in
from fairpatch.validators.gates.reference_passes import reference
from fairpatch.validators.rules import Proof
from fairpatch.workflows.adapters import patch_files

_LARGEST_TEXT = 1 << 20
_TEST_WHAT_IT_MISSES = "Check that --upstream is the public fix. If it is, test a case that it misses."
_TEST_A_WEAKER_FIX = "Add a case that a weaker fix gets wrong, unless that fix is as good as the reference."
_STEADY_IT = "Remove the verifier's dependence on time, order or chance."
_KEEP_IT_OUT = "Keep it out of the agent's image in environment/Dockerfile, and out of every layer of it."
# In place of those that name a part of a fairpatch task.
REMEDIES = {
    "void-run": "Make the verifier write a reward for every submission: Harbor leaves a void out of its mean.",
    "does-not-apply": "Make the patch against the project's folder, or name that folder with --project.",
    "starter-accepted": "Add a test that the untouched code fails.",
    "test-varies": _STEADY_IT,
    "outcome-varies": _STEADY_IT,
    "over-fix-accepted": "Add a test of what this code does for ordinary input.",
    "upstream-accepted": _TEST_WHAT_IT_MISSES,
    "upstream-unusable": "Give --upstream the public fix, as a patch against the project's folder.",
    "no-other-fix": "Give a correct fix of another shape with --accept.",
    "no-wrong-fix": "Give a plausible but wrong fix with --reject.",
    "mutant-survives": _TEST_A_WEAKER_FIX,
    "no-mutant": _TEST_A_WEAKER_FIX,
    "leak-in-image": _KEEP_IT_OUT,
    "answers-in-image": f"{_KEEP_IT_OUT} If it is an input that the agent needs, name it in the instruction.",
    "unread-file": _KEEP_IT_OUT,
}


@dataclass(frozen=True)
class AuditOptions:
    """What the user knows of a plain task."""

    reward_key: str | None = None
    project: str | None = None
    upstream: Path | None = None
    accept: Sequence[Path] = ()
    reject: Sequence[Path] = ()
    hosts: tuple[str, ...] = ()
    """Those that its runs may reach."""

    @property
    def patch_files(self) -> list[Path]:
        return [*filter(None, [self.upstream]), *self.accept, *self.reject]


def inputs_of(folder: Path) -> dict[str, str]:
    return {name: sha256_file(path) for name, path in task_files(folder).items()}


def _texts_under(every: dict[str, Path], part: str) -> dict[str, str]:
    """The text files of tests/ or of solution/, each step's included."""
    inside = re.compile(rf"(steps/[^/]+/)?{part}/")
    files = {name: path for name, path in every.items() if inside.match(name)}
    contents = {
        name: read_bytes(path) for name, path in files.items() if path.stat().st_size <= _LARGEST_TEXT
    }
    return {name: decode(content) for name, content in contents.items() if b"\0" not in content}


def read_subject(folder: Path, name: str, given: AuditOptions) -> Subject:
    """All that the task's files tell, with nothing built or run."""
    inputs = inputs_of(folder)
    files = {name: folder / name for name in inputs}
    try:
        config, bundle = read_config(folder), load_bundle(folder)
    except InputError:
        config, bundle = Config(), unreadable_bundle(folder)
    blocking = next((defect.problem for defect in defects(folder) if defect.blocks), None)
    instruction = "\n".join(as_told(own_text(file, folder)) for file in instruction_files(folder, config))
    about = "\n".join(
        (folder.name, json.dumps([config.metadata, config.task and config.task.name], default=str))
    )
    obstacle = bundle.unrunnable or blocking
    return Subject(
        name=name,
        bundle=replace(bundle, unrunnable=obstacle, reward_key=given.reward_key, hosts=given.hosts),
        inputs=inputs,
        obstacle=obstacle,
        remedies=REMEDIES,
        waivers=None,
        instruction=instruction,
        tests=_texts_under(files, "tests"),
        test_files={name: path for name, path in files.items() if re.match("(steps/[^/]+/)?tests/", name)},
        starter=None,
        reference=None,
        solution=_texts_under(files, "solution"),
        flaw=Flaw(
            cwe=tuple(dict.fromkeys(map(int, re.findall(r"(?i)\bCWE-(\d{1,5})\b", about)))),
            advisories=advisories_in(about),
            upstream=patches.read_patch(given.upstream) if given.upstream else None,
        ),
    )


def with_reference(subject: Subject, runner: Runner, given: AuditOptions) -> Subject:
    """Adds the starter out of the agent's image, what solve.sh does to it, and the user's patches."""
    if runner.options.static:
        return replace(subject, obstacle="--static runs nothing")
    try:
        runner.runtime.prepare(subject.bundle, Candidate("starter", "starter", None))
        subject = _with_project(subject, runner, given)
    except NoImage as error:
        why = "its image cannot be made"
        return replace(
            subject, bundle=replace(subject.bundle, unrunnable=why), obstacle=why, build_error=error
        )
    for run in runner.run(subject.bundle, list(reference(Proof(subject))), ahead=True):
        subject = _with_full_marks(subject, run)
        if run.outcome != "accept":
            return replace(subject, reference=None)
    if not subject.reference:
        return subject
    # The patch is kept only if it is accepted by itself: else every mutant would be rejected for nothing.
    description = "What solve.sh changes in the project, as a patch."
    candidate = Candidate("reference-as-patch", "trial", None, subject.reference, description=description)
    [run] = runner.run(subject.bundle, [candidate])
    return replace(
        subject, reference=subject.reference if run.outcome == "accept" else None, earlier_runs=(run,)
    )


def _with_full_marks(subject: Subject, run: Run) -> Subject:
    if run.outcome == "void":
        return subject
    marks = full_marks(run.rewards, subject.bundle.reward_key) if run.rewards else {}
    said = ", ".join(f"{key} {value:g}" for key, value in marks.items())
    note = [f"Full marks are the reference's: {said}."] * (list(marks.values()) not in ([], [1]))
    return replace(subject, bundle=replace(subject.bundle, full_marks=marks), notes=(*subject.notes, *note))


def _with_project(subject: Subject, runner: Runner, given: AuditOptions) -> Subject:
    from fairpatch.runtimes.recovery import recover

    engine = runner.runtime.engine
    assert engine
    runner.progress.say(f"{subject.name}: finding the project, and what solve.sh does to it")
    found = recover(engine, subject.bundle, given.project, fresh=runner.options.fresh)
    if found is None:
        if given.patch_files:
            raise InputError(
                "The project's folder cannot be told, so no patch applies.", "Name it with --project."
            )
        note = "The project's folder cannot be told from the image or from solve.sh: name it with --project."
        return replace(subject, notes=(*subject.notes, note))
    starter, upstream = found.starter, subject.flaw.upstream
    return replace(
        subject,
        bundle=replace(subject.bundle, project=ProjectFolder(found.path, starter.folder)),
        starter=starter,
        reference=found.patch or None,
        candidates=(
            *_candidates("accept", given.accept, starter),
            *_candidates("reject", given.reject, starter),
        ),
        flaw=replace(subject.flaw, upstream=upstream and patches.fit(upstream, starter.folder)),
        language=_language(starter, found.patch),
        notes=(*subject.notes, f"Patches apply to {found.path} in the agent's container."),
    )


def _candidates(expected: Expected, files: Sequence[Path], starter: Tree) -> Iterator[Candidate]:
    return patch_files.given(expected, {str(file): file.stem for file in files}, Path(), starter)


def _language(starter: Tree, reference: bytes) -> str | None:
    with suppress(InputError):
        return detect(starter.folder, patches.touched(reference)).language
    return None
