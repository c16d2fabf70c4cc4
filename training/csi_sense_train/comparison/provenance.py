"""The record of a comparison: the command, versions, settings and data that give it again."""

import hashlib
import platform
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import keras

import csi_sense
import csi_sense_train
from csi_sense.pipeline import load_model
from csi_sense_train.comparison.run import Plan
from csi_sense_train.data.entries import Entry


def _digest(*paths: Path) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def _source_digest() -> str:
    """An edited checkout keeps its version number."""
    folders = (Path(package.__file__ or "").parent for package in (csi_sense, csi_sense_train))
    return _digest(*(path for folder in folders for path in sorted(folder.rglob("*.py"))))


def record_of(command: str, plan: Plan, entries: Sequence[Entry]) -> dict[str, Any]:
    packages = {package.name: package.version for package in distributions()}
    own_backbones = {method.source for method in plan.methods.values() if method.source}
    files = {path for entry in entries for path in entry.paths} | own_backbones
    return {
        "command": command,
        "settings": {
            **asdict(plan.budget),
            "seeds": [budget.seed for budget in plan.budgets],
            "methods": {name: str(method) for name, method in plan.methods.items()},
        },
        "versions": {
            "python": platform.python_version(),
            "platform": platform.platform(),
            "keras_backend": keras.backend.backend(),
            "source_sha256": _source_digest(),
            "shipped_model_sha256": load_model().digest,
            "packages": dict(sorted(packages.items())),
        },
        "data": [asdict(entry) for entry in entries],
        "sha256": {str(path): _digest(path) for path in sorted(files)},
    }
