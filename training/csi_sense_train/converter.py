"""Runs TensorFlow's int8 converter in a process of its own, since some networks crash it."""

import os
from collections.abc import Sequence

from loky import BrokenProcessPool, get_reusable_executor

from csi_sense.errors import CsiSenseError
from csi_sense.pipeline.basis import Floats

IDLE_S = 120


class ConverterError(CsiSenseError):
    pass


def to_int8(name: str, width: int | None, weights: Sequence[Floats], examples: Floats) -> bytes:
    """Of the backbone with this name. The examples set the range of each layer."""
    process = get_reusable_executor(
        1, timeout=IDLE_S, initializer=_quieten, env={"KERAS_BACKEND": "tensorflow"}
    )
    advice = "an LSTM needs unroll=True, and every layer an int8 kernel in LiteRT"
    try:
        return bytes(process.submit(_convert, name, width, weights, examples).result())
    except BrokenProcessPool as error:
        raise ConverterError(f"TensorFlow's converter crashed or ran out of memory; {advice}") from error
    except Exception as error:  # It has many kinds, and no base for them.
        cause = str(error).strip().partition("\n")[0][:200]
        raise ConverterError(f"TensorFlow's converter failed ({cause}); {advice}") from error


def _quieten() -> None:
    """It prints pages that no setting turns off."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for descriptor in (1, 2):
        os.dup2(nowhere, descriptor)


def _convert(name: str, width: int | None, weights: Sequence[Floats], examples: Floats) -> bytes:
    import keras
    import tensorflow as tf

    from csi_sense_train.backbones import backbone

    keras.utils.clear_session()
    single = backbone(name, examples.shape[1:], width, batch_size=1)
    single.set_weights(weights)
    converter = tf.lite.TFLiteConverter.from_keras_model(single)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([window[None]] for window in examples)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())
