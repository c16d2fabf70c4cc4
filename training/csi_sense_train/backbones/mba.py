"""The networks of van Berlo et al.: extractors (Tables 1, 2), decoders (3, 4) and attention (5, 6)."""

from collections.abc import Sequence
from typing import NamedTuple

import keras
from keras import KerasTensor, layers

Pair = tuple[int, int]


class Conv(NamedTuple):
    kernel: Pair
    filters: int
    strides: Pair = (1, 1)


class Bottleneck(NamedTuple):
    """An inverted bottleneck with squeeze and excitation. It expands to `inner` times `expansion`."""

    kernel: int
    inner: int
    filters: int
    expansion: int
    squeeze: float
    stride: int = 1
    skip: bool = False
    upsample: bool = False


class Pool(NamedTuple):
    size: Pair


class Upsample(NamedTuple):
    factor: int = 2


Table = Sequence[Conv | Bottleneck | Pool | Upsample]

DFS_EXTRACTOR: Table = (
    Conv((5, 9), 800, (2, 8)),
    Bottleneck(4, 8, 32, 3, 0.15, stride=2),
    Bottleneck(4, 32, 32, 3, 0.15, skip=True),
    Bottleneck(4, 80, 176, 4, 0.1, stride=2),
    Bottleneck(4, 176, 176, 4, 0.1, stride=2),
    Bottleneck(4, 176, 176, 4, 0.1, stride=2),
    Conv((6, 7), 560, (2, 2)),
)
GADF_EXTRACTOR: Table = (
    Conv((26, 14), 20),
    Pool((28, 38)),
    Bottleneck(6, 20, 40, 4, 0.4),
    Pool((22, 22)),
    Bottleneck(3, 40, 80, 7, 0.7),
    Pool((40, 14)),
    Conv((6, 12), 160),
)
DFS_DECODER: Table = (
    Conv((6, 7), 560),
    Bottleneck(4, 176, 176, 4, 0.1, upsample=True),
    Bottleneck(4, 176, 176, 4, 0.1, upsample=True),
    Bottleneck(4, 176, 80, 4, 0.1, upsample=True),
    Bottleneck(4, 32, 32, 3, 0.15, skip=True),
    Bottleneck(4, 32, 8, 3, 0.15, upsample=True),
    Upsample(),
    Conv((5, 9), 800),
)
GADF_DECODER: Table = (
    Bottleneck(3, 80, 40, 7, 0.7),
    Upsample(),
    Bottleneck(6, 40, 20, 4, 0.4),
    Upsample(),
    Conv((14, 30), 20),
    Upsample(),
)
ATTENTION_KERNEL = (48, 32)
ATTENTION_UNITS = (1184, 624)


def capped(channels: int, width: int | None) -> int:
    """A width caps every count in the tables; None is the paper's size."""
    return min(channels, width or channels)


def _start() -> keras.Initializer:
    # The paper's fan-out scaling shrinks the signal at every depthwise layer, and short runs never recover.
    return keras.initializers.HeNormal()


def _conv(x: KerasTensor, row: Conv, activation: str | None = "swish") -> KerasTensor:
    return layers.Conv2D(
        row.filters,
        row.kernel,
        row.strides,
        "same",
        activation=activation,
        use_bias=False,
        kernel_initializer=_start(),
    )(x)


def _bottleneck(given: KerasTensor, row: Bottleneck, width: int | None) -> KerasTensor:
    inner = capped(row.inner, width)
    x = _conv(given, Conv((1, 1), inner * row.expansion))
    x = layers.UpSampling2D()(x) if row.upsample else x
    start = keras.initializers.RandomNormal(stddev=2**0.5 / row.kernel)
    x = layers.DepthwiseConv2D(
        row.kernel, row.stride, "same", activation="swish", use_bias=False, depthwise_initializer=start
    )(x)
    gate = layers.GlobalAveragePooling2D(keepdims=True)(x)
    gate = layers.Conv2D(max(1, int(inner * row.squeeze)), 1, activation="swish")(gate)
    x *= layers.Conv2D(x.shape[3], 1, activation="sigmoid", bias_initializer="ones")(gate)
    x = _conv(x, Conv((1, 1), capped(row.filters, width)), None)
    return x + given if row.skip and x.shape == given.shape else x


def stages(x: KerasTensor, table: Table, width: int | None) -> list[KerasTensor]:
    """The input, and then each row's output."""
    outputs = [x]
    for row in table:
        match row:
            case Conv():
                x = _conv(x, row._replace(filters=capped(row.filters, width)))
            case Bottleneck():
                x = _bottleneck(x, row, width)
            case Pool():
                # One side at a time gives the same maxima for a small part of the work.
                x = layers.MaxPooling2D((row.size[0], 1), (2, 1), "same")(x)
                x = layers.MaxPooling2D((1, row.size[1]), (1, 2), "same")(x)
            case Upsample():
                x = layers.UpSampling2D(row.factor)(x)
        outputs.append(x)
    return outputs


def extractor(image: KerasTensor, width: int | None, table: Table) -> KerasTensor:
    return layers.GlobalMaxPooling2D()(stages(image, table, width)[-1])


def attentive_extractor(image: KerasTensor, width: int | None, table: Table) -> KerasTensor:
    """ATT: one gate over the input's pixels, and one over the last layer's channels."""
    rows, columns = (capped(side, width and max(width // 4, 1)) for side in ATTENTION_KERNEL)
    gate = _conv(layers.BatchNormalization(momentum=0.9)(image), Conv((rows, columns), 1), "sigmoid")
    features = stages(image + image * gate, table, width)[-1]
    units = [*(capped(count, width) for count in ATTENTION_UNITS), features.shape[3]]
    shared = keras.Sequential([layers.Dense(count, "relu", kernel_initializer=_start()) for count in units])
    peak, mean = layers.GlobalMaxPooling2D()(features), layers.GlobalAveragePooling2D()(features)
    return peak * keras.ops.sigmoid(shared(peak) + shared(mean))


def decoder(latent: KerasTensor, shape: Sequence[int], width: int | None) -> KerasTensor:
    """Back to an image of this shape: by Table 4 if it is square, as a GADF is, and else by Table 3."""
    rows, columns, channels = shape
    table, growth = (GADF_DECODER, (8, 8)) if rows == columns else (DFS_DECODER, (64, 256))
    seed = layers.UpSampling2D((-(-rows // growth[0]), -(-columns // growth[1])))
    x = stages(seed(layers.Reshape((1, 1, -1))(latent)), table, width)[-1]
    # No swish at the end, as the tables have: it could not reach an input's negative values.
    if rows == columns:
        x = _conv(x, Conv((42, 12), channels), None)
    else:
        x = layers.Conv2DTranspose(channels, (5, 9), (2, 8), "same", use_bias=False)(x)
    return x[:, :rows, :columns]
