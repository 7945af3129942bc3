"""dataset.toml, which pins each task of a release by its digest."""

import os
from collections.abc import Mapping
from typing import Any

from fairpatch.harbor.registry import description
from fairpatch.model.base import sha256
from fairpatch.model.release import Manifest

DATASET_FILE = "dataset.toml"


def dataset(manifest: Manifest) -> dict[str, Any]:
    return {
        "dataset": {
            "name": f"{manifest.org}/{manifest.name}",
            "version": manifest.version,
            "description": description(manifest),
        },
        "tasks": [{"name": task.harbor_name, "digest": task.digest} for task in manifest.tasks],
    }


def digest_of_all(hashes: Mapping[str, str]) -> str:
    """Harbor's digest with no file overlooked. For a bundle as it was compiled, the two are equal."""
    lines = (f"{name}\0{hashes[name].removeprefix('sha256:')}\n" for name in sorted(hashes))
    return sha256(os.fsencode("".join(lines)))
