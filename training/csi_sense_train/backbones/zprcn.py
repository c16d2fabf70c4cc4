"""Four convolution blocks and two LSTMs: as in Diaz et al., without the LSTMs, and cut down for a Pi."""

import keras
from keras import KerasTensor, layers

from csi_sense.pipeline.model import EMBEDDING_SIZE

PAPER_FILTERS = 64
PAPER_LSTM = 32
PAPER_DROPOUT = 0.2
PI_WIDTH = 48
PORTABLE = 40
FOLDED_COLUMNS = 8
"""Windows hold at most a ripple for every eight columns, so the first block may stride by eight."""


def _lstms(x: KerasTensor, units: int) -> KerasTensor:
    steps = layers.Reshape((x.shape[1], x.shape[2] * x.shape[3]))(x)
    # Only unrolled LSTMs convert to int8, and keep no state between windows.
    return layers.LSTM(units, unroll=True)(layers.LSTM(units, return_sequences=True, unroll=True)(steps))


def paper_network(
    image: KerasTensor, width: int | None, dropout: float = 0, lstms: bool = False, time_poolings: int = 4
) -> KerasTensor:
    """As it stands, the plain prototypical network that the paper compares with. ZPRCN adds dropout and
    LSTMs. Four poolings leave 3 of 50 time steps, and two leave 12."""
    x = image
    for block in range(4):
        x = layers.Dropout(dropout)(layers.Conv2D(width or PAPER_FILTERS, 3, padding="same")(x))
        x = layers.ReLU()(layers.BatchNormalization(momentum=0.9)(x))
        rows = min(2, x.shape[1]) if block < time_poolings else 1
        x = layers.MaxPooling2D((rows, min(2, x.shape[2])))(x)
    return _lstms(x, min(width or PAPER_LSTM, PAPER_LSTM)) if lstms else layers.Flatten()(x)


def _block(x: KerasTensor, width: int, kernel: tuple[int, int], strides: tuple[int, int]) -> KerasTensor:
    x = layers.Conv2D(max(width, 1), kernel, strides, padding="same", use_bias=False)(x)
    return layers.ReLU()(layers.BatchNormalization(momentum=0.9)(x))


def zprcn(image: KerasTensor, width: int | None) -> KerasTensor:
    """The first PORTABLE outputs see only averages over the band, which is what carries to another room.
    The rest see where in the band the change lies, which tells spots in one room apart."""
    width = width or PI_WIDTH
    if spare := -image.shape[2] % FOLDED_COLUMNS:
        image = layers.ZeroPadding2D(((0, 0), (0, spare)))(image)
    x = layers.Reshape((image.shape[1], image.shape[2] // FOLDED_COLUMNS, -1))(image)
    first = _block(x, width // 2, (9, 3), (2, 1))
    second = _block(first, width * 2 // 3, (3, 3), (1, 2))
    x = _block(layers.AveragePooling2D((2, 1), padding="same")(second), width, (3, 3), (1, 2))
    x = _block(x, width, (3, 3), (2, 1))
    story = _lstms(layers.AveragePooling2D((1, x.shape[2]))(x), width)
    averages = [layers.GlobalAveragePooling2D()(block) for block in (second, x)]
    portable = layers.Dense(2 * width, activation="relu")(layers.Concatenate()([story, *averages]))
    by_band = layers.Conv2D(6, 1, activation="relu")(layers.AveragePooling2D((first.shape[1], 1))(first))
    by_band = layers.Dense(2 * width, activation="relu")(layers.Flatten()(by_band))
    outputs = [layers.Dense(PORTABLE)(portable), layers.Dense(EMBEDDING_SIZE - PORTABLE)(by_band)]
    return keras.ops.concatenate(outputs, axis=1)
