"""The ZPRCN backbone: four convolution blocks and two LSTMs, cut down to run four times a second on a Pi."""

from dataclasses import dataclass

import keras
from keras import layers

from csi_sense.pipeline.basis import COLUMNS
from csi_sense.pipeline.model import EMBEDDING_SIZE
from csi_sense.pipeline.windows import SLOTS

PORTABLE = 40
FOLDED_COLUMNS = 8
"""Windows hold at most a ripple for every eight columns, so the first block may stride by eight."""


@dataclass(frozen=True)
class Widths:
    blocks: tuple[int, int, int, int] = (24, 32, 48, 48)
    lstm: int = 48


def _block(
    x: keras.KerasTensor, width: int, kernel: tuple[int, int], strides: tuple[int, int]
) -> keras.KerasTensor:
    x = layers.Conv2D(width, kernel, strides, padding="same", use_bias=False)(x)
    return layers.ReLU()(layers.BatchNormalization(momentum=0.9)(x))


def zprcn(widths: Widths, batch_size: int | None = None) -> keras.Model:
    """The first PORTABLE outputs see only averages over the band, which is what carries to another room.
    The rest see where in the band the change lies, which tells spots in one room apart."""
    window = keras.Input((SLOTS, COLUMNS), batch_size=batch_size)
    x = layers.Reshape((SLOTS, COLUMNS // FOLDED_COLUMNS, FOLDED_COLUMNS))(window)
    first = _block(x, widths.blocks[0], (9, 3), (2, 1))
    second = _block(first, widths.blocks[1], (3, 3), (1, 2))
    x = _block(layers.AveragePooling2D((2, 1), padding="same")(second), widths.blocks[2], (3, 3), (1, 2))
    x = _block(x, widths.blocks[3], (3, 3), (2, 1))
    steps = layers.Reshape((x.shape[1], x.shape[3]))(layers.AveragePooling2D((1, x.shape[2]))(x))
    # Only unrolled LSTMs convert to int8, and keep no state between windows.
    steps = layers.LSTM(widths.lstm, return_sequences=True, unroll=True)(steps)
    story = layers.LSTM(widths.lstm, unroll=True)(steps)
    averages = [layers.GlobalAveragePooling2D()(block) for block in (second, x)]
    portable = layers.Dense(96, activation="relu")(layers.Concatenate()([story, *averages]))
    by_band = layers.Conv2D(6, 1, activation="relu")(layers.AveragePooling2D((first.shape[1], 1))(first))
    by_band = layers.Dense(96, activation="relu")(layers.Flatten()(by_band))
    outputs = [layers.Dense(PORTABLE)(portable), layers.Dense(EMBEDDING_SIZE - PORTABLE)(by_band)]
    return keras.Model(window, layers.Concatenate()(outputs))
