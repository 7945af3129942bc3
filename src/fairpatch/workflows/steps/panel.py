"""Put one subject before the panel."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fairpatch.model.gate import Gate
from fairpatch.model.panel import PANEL_FILE, Estimate, Panel
from fairpatch.model.settings import Settings
from fairpatch.model.subject import Subject
from fairpatch.panels.bench import Bench, Secret
from fairpatch.panels.claims import CLAIM_FILES, CLAIMS_FOLDER, RunCandidates
from fairpatch.panels.panel import convene
from fairpatch.storage import write_file, write_model
from fairpatch.validators.gates import decide_gates
from fairpatch.validators.gates.base import Facts


def secret_unless_public(name: str, settings: Settings) -> Secret | None:
    if settings.splits.of(name) == "public":
        return None
    return Secret(f"{name} is not in the public split", "List it under `splits: {public: [...]}`")


def estimate(bench: Bench, subject: Subject, run: RunCandidates | None) -> Estimate:
    """The claims of cached replies are run, since the later prompts depend on them."""
    panel, _ = convene(bench, subject, {}, run)
    return Estimate(task=subject.name, usage=panel.usage, warnings=bench.warnings)


def judge_subject(
    bench: Bench,
    subject: Subject,
    inputs: dict[str, str],
    evidence_folder: Path,
    run: RunCandidates | None,
    gates: Sequence[Gate],
) -> Panel:
    """Judge any subject, whoever made it, and store the answers. `gates` are those of a current check."""
    warnings = list(bench.warnings)
    if obstacle := subject.bundle.unrunnable:
        warnings.append(f"The task cannot be run ({obstacle}), so the judges saw none of its code.")
    if not gates:
        command = "check" if subject.bundle.native else "audit"
        warnings.append(f"There is no current {command}, so no run was held against the votes.")
        gates = decide_gates(Facts(subject, []))
    panel, patches = convene(replace(bench, warnings=warnings), subject, inputs, run, gates)
    # In this order, panel.json never names a patch that is not there.
    for name, patch in patches.items():
        write_file(evidence_folder / name, patch)
    write_model(evidence_folder / PANEL_FILE, panel)
    for file in (evidence_folder / CLAIMS_FOLDER).glob(CLAIM_FILES):
        if f"{CLAIMS_FOLDER}/{file.name}" not in patches:
            file.unlink()
    return panel
