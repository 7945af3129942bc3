"""registry.json, by which `harbor run --repo URL -d NAME@VERSION` finds a release's tasks."""

from typing import Any

from fairpatch.model.release import Manifest

REGISTRY_FILE = "registry.json"


def registry(manifest: Manifest) -> list[dict[str, Any]]:
    """With no `git_url`, Harbor takes each task from the commit that it read this file from."""
    tasks = [{"name": task.harbor_name.partition("/")[2], "path": task.path} for task in manifest.tasks]
    return [
        {
            "name": manifest.name,
            "version": manifest.version,
            "description": description(manifest),
            "tasks": tasks,
        }
    ]


def description(manifest: Manifest) -> str:
    return f"Security patching tasks ({manifest.split} split)"
