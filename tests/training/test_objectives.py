import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy import stats

from csi_sense_train import trainer
from csi_sense_train.backbones.zprcn import PORTABLE
from csi_sense_train.data.corpus import Corpus
from csi_sense_train.episodes import Episode, Episodes, Layout
from csi_sense_train.method import Method
from csi_sense_train.objectives import OBJECTIVES, Learner, alignment
from csi_sense_train.objectives.base import Batch, Task

LAYOUT = Layout(rooms=3, takes=4, shots=2)
ROOM, TAKE, _ = np.indices(LAYOUT).reshape(3, -1)
INPUTS = np.random.default_rng(0).normal(size=(len(TAKE), 50, 240)).astype(np.float32)
TASK = Task(LAYOUT, activities=4, domains=3, width=4, sample=INPUTS)


def cost(name, embedding, changing=False):
    batch = Batch(INPUTS, TAKE, ROOM, tf.fill(len(TAKE), changing), tf.constant(embedding), None)
    return float(OBJECTIVES[name](TASK).cost(batch))


def apart(groups):
    return np.eye(64, dtype=np.float32)[groups] * 10


@pytest.mark.parametrize("name", ["prototypes", "across-rooms"])
def test_recognising_the_take_earns_nothing(name):
    assert cost(name, apart(TAKE)) < 0.01
    assert cost(name, apart(ROOM * 4 + TAKE)) > 0.99 * np.log(4)


def test_place_outputs_count_only_while_a_room_is_unchanged():
    assert cost("within-room", apart(PORTABLE + TAKE)) < 0.01
    assert cost("within-room", apart(PORTABLE + TAKE), changing=True) == pytest.approx(np.log(4))


def learner_of(*names):
    keras.utils.set_random_seed(0)
    encoder = keras.Sequential([keras.Input((50, 240)), keras.layers.Flatten(), keras.layers.Dense(64)])
    learner = Learner(encoder, dict.fromkeys(names, 1.0), TASK)
    given = learner.with_targets(Episode(INPUTS, TAKE, ROOM, np.full(24, False)))
    return learner, lambda: learner(given)[-1]


@pytest.mark.parametrize("name", OBJECTIVES)
def test_every_objectives_gradient_reaches_the_encoder(name):
    learner, last_cost = learner_of("recogniser", name)
    with tf.GradientTape() as tape:
        value = last_cost()
    gradient = tape.gradient(value, learner.backbone.trainable_variables[0]).numpy()
    assert np.isfinite(gradient).all()
    assert np.abs(gradient).max() > 1e-7


@pytest.mark.parametrize("name", ["alignment", "adversary"])
def test_the_encoder_works_against_the_discriminator(name, monkeypatch):
    # The spans carry no gradient, so they are held still while the slope is measured.
    monkeypatch.setattr(alignment, "span", lambda values: tf.linspace([-3.0] * 64, [3.0] * 64, 100, axis=1))
    monkeypatch.setattr(alignment, "DIFFEOMORPHISMS", alignment.DIFFEOMORPHISMS[:1])
    learner, last_cost = learner_of(name)
    last_cost()
    start = [weight.numpy() for weight in learner.variables]

    def change_after_a_step(weight):
        for each, value in zip(learner.variables, start, strict=True):
            each.assign(value)
        with tf.GradientTape() as tape:
            before = last_cost()
        gradient = tape.gradient(before, weight)
        for each, value in zip(learner.variables, start, strict=True):
            each.assign(value)
        weight.assign_sub(0.02 * gradient / tf.norm(gradient))
        return float(last_cost() - before)

    assert change_after_a_step(learner.backbone.trainable_variables[0]) > 0
    assert change_after_a_step(learner.objectives[0].trainable_variables[0]) < 0


def test_the_density_is_a_gaussian_kernel_estimate():
    values = np.random.default_rng(0).normal(size=(12, 1)).astype(np.float32)
    at = np.linspace(values.min(), values.max(), 100)
    expected = stats.gaussian_kde(values.T, 0.335 / values.std(ddof=1))(at)
    assert np.allclose(alignment.density(values, alignment.span(values))[0], expected, atol=1e-5)


@pytest.mark.parametrize("choice", range(7))
def test_each_map_keeps_the_probability_between_the_ends(choice):
    values = tf.constant(np.random.default_rng(0).uniform(0.5, 2, (12, 1)), tf.float32)
    warped = alignment.DIFFEOMORPHISMS[choice].forward(values)
    before = np.trapezoid(alignment.density(values, alignment.span(values)), alignment.span(values))
    assert np.trapezoid(alignment.warped_density(values, choice), alignment.span(warped)) == pytest.approx(
        before, 0.01
    )
    assert np.isfinite(alignment.warped_density(tf.constant([[0.0], [-1e4], [1e4]]), choice)).all()


def test_each_batch_takes_one_place_in_the_bank():
    learner, last_cost = learner_of("recogniser", "alignment")
    last_cost()
    bank = learner.objectives[1].bank.numpy()
    assert bank.shape == (40, 64 + 4, 100)
    assert (bank >= 0).all(axis=(1, 2)).sum() == 1


@pytest.mark.slow
def test_an_interrupted_run_ends_with_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "CHECKPOINT_STEPS", 2)
    (tmp_path / "net.py").write_text(
        "from keras import layers\nnet = lambda x, width: layers.Dropout(0.5)(layers.Flatten()(x))"
    )
    method = Method.parse(f"{tmp_path}/net.py:net,frames,recogniser+alignment")
    corpus = Corpus(
        INPUTS[:, :4, :4], np.arange(8).repeat(3), np.array(list("ab") * 4), np.array(list("xxxxyyyy"))
    )
    steps = []

    def run(name, progress=lambda step, costs: steps.append(step)):
        budget = trainer.Budget(4, None, 1e-2)
        trained = trainer.train(method, Episodes(corpus, LAYOUT, True), budget, tmp_path / name, progress)
        return [*trained.learner.backbone.get_weights()[0].ravel(), *np.ravel(trained.costs)]

    def interrupt(step, costs):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run("resumed.npz", interrupt)
    assert np.array_equal(run("resumed.npz"), run("whole.npz"))
    assert steps == [4, 2, 4]
