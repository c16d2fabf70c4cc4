"""A backbone is a function from an image and a width to features. Any of them takes any input."""

import runpy
from collections.abc import Callable, Sequence
from functools import partial

import keras
import numpy as np
from keras import KerasTensor, layers

from csi_sense.errors import CsiSenseError, explained
from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.model import EMBEDDING_SIZE
from csi_sense_train.backbones import mba, zprcn

Architecture = Callable[[KerasTensor, int | None], KerasTensor]

EXAMPLES_AT_ONCE = 128
BACKBONES: dict[str, Architecture] = {
    "zprcn": zprcn.zprcn,
    "zprcn-paper": partial(zprcn.paper_network, dropout=zprcn.PAPER_DROPOUT, lstms=True),
    "cnn": zprcn.paper_network,
    "cnn-dropout": partial(zprcn.paper_network, dropout=zprcn.PAPER_DROPOUT),
    "cnn-lstm": partial(zprcn.paper_network, lstms=True),
    "cnn-fine": partial(zprcn.paper_network, time_poolings=2),
    "cnn-fine-lstm": partial(zprcn.paper_network, time_poolings=2, lstms=True),
    "mba": partial(mba.extractor, table=mba.DFS_EXTRACTOR),
    "mba-gadf": partial(mba.extractor, table=mba.GADF_EXTRACTOR),
    "mba-attention": partial(mba.attentive_extractor, table=mba.DFS_EXTRACTOR),
    "mba-gadf-attention": partial(mba.attentive_extractor, table=mba.GADF_EXTRACTOR),
}


def architecture(name: str) -> Architecture:
    """One of ours, or a user's own as `FILE.py:FUNCTION`."""
    path, _, function = name.rpartition(":")
    with explained(path or "backbone"):
        known = runpy.run_path(path) if path.endswith(".py") else BACKBONES
        if function not in known:
            choices = f"; choose from {', '.join(BACKBONES)}, or FILE.py:FUNCTION" * (known is BACKBONES)
            raise CsiSenseError(f"there is no {function!r}{choices}")
    return known[function]


def backbone(
    name: str, shape: Sequence[int], width: int | None, batch_size: int | None = None
) -> keras.Model:
    given = keras.Input(shape, batch_size=batch_size)
    features = architecture(name)(layers.Reshape((*shape[:2], -1))(given), width)
    # Ours makes its own outputs, so that the portable ones never see the place.
    return keras.Model(given, features if name == "zprcn" else layers.Dense(EMBEDDING_SIZE)(features))


def embed(network: keras.Model, examples: Floats) -> Floats:
    """Unlike `predict`, this traces no graph, which would take longer than one pass saves."""
    batches = np.split(examples, range(EXAMPLES_AT_ONCE, len(examples), EXAMPLES_AT_ONCE))
    return np.concatenate([keras.ops.convert_to_numpy(network(batch, training=False)) for batch in batches])
