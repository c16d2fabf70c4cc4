"""From a trained Keras backbone to the three files that the daemon loads."""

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
from csi_sense.pipeline.classes import Classes
from csi_sense.pipeline.model import Backbone, digest_of
from csi_sense.pipeline.windows import CONTRACT

WORST_MEAN_COSINE = 0.99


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
    if not cosines.mean() >= WORST_MEAN_COSINE:
        raise CsiSenseError(f"the int8 model strays from the float one (mean cosine {cosines.mean():.3f})")
    return {"mean": round(float(cosines.mean()), 4), "least": round(float(cosines.min()), 4)}


def write_model(path: Path, content: bytes, classes: Classes, facts: Mapping[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    np.savez(path.with_suffix(".npz"), allow_pickle=False, **classes.to_arrays())
    described = {"input": CONTRACT, "sha256": digest_of(content), **facts}
    path.with_suffix(".json").write_text(json.dumps(described, indent=2) + "\n")
