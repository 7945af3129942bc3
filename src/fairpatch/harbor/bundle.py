"""Read a Harbor task as something to run."""

from pathlib import Path

from fairpatch.harbor.config import Machine, read_config
from fairpatch.model.bundle import Bundle, Container, Phase

# Harbor sets no limit where task.toml does not, but a script that never ends must not hold up a proof.
_AGENT_SECONDS = 3600


def load_bundle(folder: Path) -> Bundle:
    config = read_config(folder)
    verifier = config.verifier
    own_machine = verifier.environment or config.environment.model_copy(update={"docker_image": None})
    return Bundle(
        folder=folder,
        agent_container=_container(folder / "environment", config.environment),
        verifier_container=_container(folder / "tests", own_machine) if verifier.separate else None,
        agent=Phase(config.agent.user, config.agent.timeout_sec or _AGENT_SECONDS, config.solution.env),
        verifier=Phase(verifier.user, verifier.timeout_sec, verifier.env),
        artifacts=config.artifact_paths,
    )


def _container(context: Path, machine: Machine) -> Container:
    return Container(
        context, machine.cpus, machine.memory_mb, machine.docker_image, machine.workdir, machine.env
    )
