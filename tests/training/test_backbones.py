import keras
import numpy as np
import pytest

from csi_sense.errors import CsiSenseError
from csi_sense_train.backbones import BACKBONES, backbone, mba
from csi_sense_train.method import Method

# The input column of each table, and then its last output.
TABLES = {
    "1": (mba.DFS_EXTRACTOR, "128x256x1 64x32x800 32x16x32 32x16x32 16x8x176 8x4x176 4x2x176 2x1x560"),
    "2": (
        mba.GADF_EXTRACTOR,
        "256x256x1 256x256x20 128x128x20 128x128x40 64x64x40 64x64x80 32x32x80 32x32x160",
    ),
    "3": (mba.DFS_DECODER, "2x1x560 2x1x560 4x2x176 8x4x176 16x8x80 16x8x32 32x16x8 64x32x8 64x32x800"),
    "4": (mba.GADF_DECODER, "32x32x160 32x32x40 64x64x40 64x64x20 128x128x20 128x128x20 256x256x20"),
}


@pytest.mark.parametrize("number", TABLES)
def test_shapes_are_those_of_the_papers_table(number):
    table, text = TABLES[number]
    shapes = [tuple(map(int, shape.split("x"))) for shape in text.split()]
    assert [x.shape[1:] for x in mba.stages(keras.Input(shapes[0]), table, None)] == shapes


@pytest.mark.parametrize("shape", [(128, 256, 1), (50, 240, 1), (20, 20, 6)])
def test_the_decoder_gives_the_inputs_shape_back(shape):
    assert mba.decoder(keras.Input((64,)), shape, 4).shape[1:] == shape


def test_zprcn_at_the_papers_size():
    network = backbone("zprcn-paper", (50, 240), None)
    kinds = [type(layer).__name__ for layer in network.layers]
    assert kinds[2:22] == ["Conv2D", "Dropout", "BatchNormalization", "ReLU", "MaxPooling2D"] * 4
    assert [layer.output.shape[1:] for layer in network.layers[-4:]] == [(3, 960), (3, 32), (32,), (64,)]


@pytest.mark.parametrize("name", BACKBONES)
def test_an_embedding_does_not_depend_on_its_batch(name):
    """The leak that batch statistics, or recurrence over the wrong axis, would open."""
    keras.utils.set_random_seed(0)
    network, rng = backbone(name, (18, 30, 2), 8), np.random.default_rng(0)
    by_class = (rng.normal(size=(4, 18, 30, 2)) * np.reshape([1, 1, 5, 5], (4, 1, 1, 1))).astype(np.float32)
    order, together = np.array([2, 0, 3, 1]), network(by_class).numpy()
    close = {"rtol": 1e-3, "atol": 1e-4 * np.abs(together).max()}
    assert together.shape == (4, 64)
    assert not np.allclose(together[0], together[3], **close)
    assert np.allclose(network(by_class[order]), together[order], **close)
    assert np.allclose(network(by_class[3:]), together[3:], **close)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("resnet", "BACKBONE,INPUT,OBJECTIVE"),
        ("resnet,dfs,recogniser", "no 'resnet'"),
        ("absent.py:net,dfs,recogniser", "absent.py: No such file"),
        ("mba,wavelets,recogniser", "no input 'wavelets'"),
        ("mba,gadf:32x64,recogniser", "gadf cannot be 32x64"),
        ("mba,dfs,triplet", "no objective 'triplet'"),
        ("mba,dfs,alignment:lots", "'lots' is not a number"),
        ("mba,dfs,describe", "describe needs"),
    ],
)
def test_a_bad_method_names_the_cause(text, cause):
    with pytest.raises(CsiSenseError, match=cause):
        Method.parse(text)
