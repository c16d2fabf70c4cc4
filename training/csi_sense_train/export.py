"""From a trained Keras backbone to the files that the daemon loads, and the weights that fine-tuning does."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np

from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.classes import Classes
from csi_sense.pipeline.model import EMBEDDING_SIZE, Backbone, digest_of
from csi_sense_train.backbones import embed
from csi_sense_train.backbones.zprcn import PORTABLE
from csi_sense_train.converter import to_int8
from csi_sense_train.data.corpus import Corpus
from csi_sense_train.data.marks import STORED_AS, Marks
from csi_sense_train.method import Method
from csi_sense_train.trainer import Budget, save_weights

QUANTISATION_WINDOWS = 400
SHARES_KEPT = (1, 0.6, 0.3)
WORST_MEAN_COSINE = 0.99
WEIGHTS = ".weights.npz"


@dataclass(frozen=True)
class Export:
    trained: keras.Model
    method: Method
    content: bytes
    """The int8 model."""
    cosines: dict[str, float]
    training_windows: int

    @property
    def portable(self) -> int:
        return PORTABLE if "across-rooms" in self.method.objectives else EMBEDDING_SIZE

    @property
    def fault(self) -> str | None:
        if self.cosines["mean"] >= WORST_MEAN_COSINE:
            return None
        return (
            f"the int8 model strays from the float one (mean cosine {self.cosines['mean']:.3f}, "
            f"under {WORST_MEAN_COSINE}). Try more --steps, since a network that has learnt little has "
            "outputs finer than eight bits, or another --seed; in your own backbone, follow each convolution "
            "with BatchNormalization and ReLU. `compare --keep` shows what it costs in accuracy"
        )

    def write(self, path: Path, classes: Classes | None, fitted_to: Marks, **facts: Any) -> Mapping[str, Any]:
        """Returns what it wrote to the `.json`. Only a model on the daemon's input has classes."""
        described = {
            "input": self.method.input.contract(),
            "sha256": digest_of(self.content),
            "portable_outputs": self.portable,
            "parameters": self.trained.count_params(),
            "training_windows": self.training_windows,
            "int8_cosine": self.cosines,
            **facts,
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        if classes:
            arrays = classes.to_arrays() | {STORED_AS: fitted_to}
            np.savez(path.with_suffix(".npz"), allow_pickle=False, **arrays)
        save_weights(path.with_suffix(WEIGHTS), self.trained.weights)
        path.write_bytes(self.content)
        path.with_suffix(".json").write_text(json.dumps(described, indent=2) + "\n")
        return described


def agreement(exact: Floats, rounded: Floats) -> dict[str, float]:
    """Cosines between float and int8 embeddings, about their mean, since a shared offset would flatter."""
    exact, rounded = exact - exact.mean(axis=0), rounded - exact.mean(axis=0)
    lengths = np.linalg.norm(exact, axis=1) * np.linalg.norm(rounded, axis=1)
    cosines = (exact * rounded).sum(axis=1) / np.maximum(lengths, 1e-30)
    return {"mean": round(float(cosines.mean()), 4), "least": round(float(cosines.min()), 4)}


def quantised(trained: keras.Model, method: Method, budget: Budget, corpus: Corpus) -> Export:
    """Rare peaks can stretch the eight bits too far. The ranges are then set without the peakiest windows."""
    rows = np.random.default_rng(budget.seed).choice(len(corpus.windows), 2 * QUANTISATION_WINDOWS)
    examples, others = np.split(corpus.windows[rows].astype(np.float32), 2)
    by_peak = examples[np.abs(examples).reshape(len(examples), -1).max(axis=1).argsort()]
    exact, tried = embed(trained, others), []
    for share in SHARES_KEPT:
        calmest = by_peak[: round(share * len(by_peak))]
        content = to_int8(method.backbone, budget.width, trained.get_weights(), calmest)
        cosines = agreement(exact, Backbone(content).embed(others))
        tried.append(Export(trained, method, content, cosines, len(corpus.windows)))
        if not tried[-1].fault:
            break
    return max(tried, key=lambda export: export.cosines["mean"])
