"""Keeps a fold's model, and scores it as it would be deployed."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from csi_sense.pipeline import Model, load_model
from csi_sense.pipeline.model import Backbone
from csi_sense.terminal import say
from csi_sense_train.classes import own_classes
from csi_sense_train.comparison.answers import outcomes_of
from csi_sense_train.comparison.examples import Examples
from csi_sense_train.comparison.folds import Fold
from csi_sense_train.comparison.outcomes import Outcome
from csi_sense_train.converter import ConverterError
from csi_sense_train.data.measurements import Measurement
from csi_sense_train.evaluation.scoring import commonest, decide
from csi_sense_train.export import WEIGHTS, quantised
from csi_sense_train.method import Method
from csi_sense_train.objectives import Learner
from csi_sense_train.recipe import Recipe
from csi_sense_train.trainer import Budget, save_weights

INT8, REPLAYED = "int8", "replayed"


def keep_model(
    learner: Learner, method: Method, examples: Examples, fold: Fold, budget: Budget, path: Path
) -> dict[str, Outcome]:
    """The outcomes of the int8 export, by way of answering; none if it cannot be made."""
    corpus = examples.corpus(fold.train)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    save_weights(path.with_suffix(WEIGHTS), learner.backbone.weights)
    try:
        export = quantised(learner.backbone, method, budget, corpus)
    except ConverterError as error:
        say(f"No {path}: {error}. Its weights are in {path.with_suffix(WEIGHTS)}.")
        return {}
    if export.fault:
        say(f"{path}: {export.fault}.")
    int8, for_the_daemon = Backbone(export.content), method.input.is_the_daemons
    classes = own_classes(int8, export.portable, corpus) if for_the_daemon else None
    fitted_to = np.unique(np.concatenate([clip.sample_marks for clip in fold.train]))
    recipe = Recipe(str(method), budget.steps, budget.width, budget.rate, 0, budget.seed)
    export.write(path, classes, fitted_to, recipe=asdict(recipe))
    found = outcomes_of(
        learner, lambda rows: int8.embed(rows.astype(np.float32)), examples, fold, budget.seed
    )
    outcomes = {f"{way} {INT8}".strip(): outcome for way, outcome in found.items()}
    if for_the_daemon:
        model = load_model(path)
        outcomes[REPLAYED] = Outcome([_replayed(clip, model) for clip in fold.test], [], None)
    return outcomes


def _replayed(clip: Measurement, model: Model) -> str:
    """The commonest answer of the whole pipeline, on one antenna and from a cold start."""
    return commonest(decide(clip.antennas[:1], model))
