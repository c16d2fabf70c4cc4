import pytest

from csi_sense.pipeline import Pipeline, Sensing, load_model


@pytest.fixture(scope="session")
def model():
    return load_model()


@pytest.fixture(scope="session")
def sense(model):
    def decisions(batches, classes=None, **sensing):
        pipeline = Pipeline(model, classes, Sensing(**sensing))
        return [decision for frames in batches for decision in pipeline.feed(frames)]

    return decisions
