"""From a trained Keras backbone to the files that the daemon loads, and the weights that fine-tuning does."""

import contextlib
import io
import json
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from csi_sense.errors import CsiSenseError
from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.model import Backbone, digest_of
from csi_sense_train.backbones import backbone
from csi_sense_train.backbones.zprcn import PORTABLE
from csi_sense_train.data.corpus import Corpus
from csi_sense_train.defaults import default_classes
from csi_sense_train.method import Method
from csi_sense_train.trainer import Budget, save_weights

QUANTISATION_WINDOWS = 400
SHARES_KEPT = (1, 0.6, 0.3)
WORST_MEAN_COSINE = 0.99
WEIGHTS = ".weights.npz"


def to_int8(single: keras.Model, examples: Floats) -> bytes:
    """`single` must be built for a batch of one."""
    converter = tf.lite.TFLiteConverter.from_keras_model(single)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([window[None]] for window in examples)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        return bytes(converter.convert())


def agreement(trained: keras.Model, int8: Backbone, windows: Floats) -> dict[str, float]:
    """Cosines between float and int8 embeddings, about their mean, since a shared offset would flatter."""
    exact = trained.predict(windows, verbose=0)
    exact, rounded = exact - exact.mean(axis=0), int8.embed(windows) - exact.mean(axis=0)
    cosines = (exact * rounded).sum(axis=1) / np.linalg.norm(exact, axis=1) / np.linalg.norm(rounded, axis=1)
    return {"mean": round(float(cosines.mean()), 4), "least": round(float(cosines.min()), 4)}


def faithful_int8(
    trained: keras.Model, single: keras.Model, sample: Floats
) -> tuple[bytes, dict[str, float]]:
    """Rare peaks can stretch the eight bits too far. The ranges are then set without the peakiest windows."""
    examples, others = np.split(sample, 2)
    by_peak = examples[np.abs(examples).reshape(len(examples), -1).max(axis=1).argsort()]
    for share in SHARES_KEPT:
        content = to_int8(single, by_peak[: round(share * len(by_peak))])
        if (cosines := agreement(trained, Backbone(content), others))["mean"] >= WORST_MEAN_COSINE:
            return content, cosines
    raise CsiSenseError(f"the int8 model strays from the float one (mean cosine {cosines['mean']:.3f})")


def export(
    trained: keras.Model, method: Method, budget: Budget, corpus: Corpus, path: Path, facts: Mapping[str, Any]
) -> dict[str, Any]:
    """Returns what it wrote to the `.json`."""
    rng = np.random.default_rng(budget.seed)
    sample = corpus.windows[rng.choice(len(corpus.windows), 2 * QUANTISATION_WINDOWS)].astype(np.float32)
    single = backbone(method.backbone, sample.shape[1:], budget.width, batch_size=1)
    single.set_weights(trained.get_weights())
    content, cosines = faithful_int8(trained, single, sample)
    portable = PORTABLE if "across-rooms" in method.objectives else trained.output_shape[1]
    described = {
        "input": method.input.contract(),
        "sha256": digest_of(content),
        "portable_outputs": portable,
        "parameters": trained.count_params(),
        "training_windows": len(corpus.windows),
        "int8_cosine": cosines,
        **facts,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    if method.input.is_the_daemons:
        classes = default_classes(Backbone(content), portable, corpus, rng)
        np.savez(path.with_suffix(".npz"), allow_pickle=False, **classes.to_arrays())
    save_weights(path.with_suffix(WEIGHTS), trained.weights)
    path.write_bytes(content)
    path.with_suffix(".json").write_text(json.dumps(described, indent=2) + "\n")
    return described
