"""A profile that is changed in this process, with short simulated takes from one room."""

from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np

from csi_sense.calibration.changes import Calibrator, load_classes
from csi_sense.calibration.offers import Offer
from csi_sense.calibration.progress import Change
from csi_sense.calibration.store import ProfileStore
from csi_sense.pipeline import Pipeline, load_model
from csi_sense.simulation import Scene

ROOM = 11
SPOT = np.array([1.5, 1.5, 0])
model = cache(load_model)


@cache
def _played(script, seed, room, wall, start):
    scene = Scene(room, 50, 64, start=start)
    scene.rng, scene.wall = np.random.default_rng(seed), wall
    scene.cut_to(SPOT)
    return list(scene.play(script))


def played(*script, seed=0, room=ROOM, wall=1.0, start=1.8e9):
    """Of (activity, seconds). Another seed is another take in the same room."""
    return _played(script, seed, room, wall, start)


def take(activity, seconds=12, **options):
    return played((activity, seconds), **options)


def on_channel_11(batches):
    return [replace(frames, chanspec=np.full_like(frames.chanspec, 0x100B)) for frames in batches]


def commonest(decisions):
    return Counter(decision.activity for decision in decisions).most_common(1)[0][0]


class Pupil:
    def __init__(self, path, **calibrator):
        self.path, self.store = path, ProfileStore(path)
        self._calibrator = Calibrator(self.store, model(), **calibrator)

    def change(self, action, *labels, offers=(), **options):
        with self.store.changing():
            return self._calibrator.apply(Change(action, labels, **options).checked(), offers)

    def teach(self, takes, action="record", receiver="", **options):
        """By label, the frames of a take. `record` stands for a live take, and `teach` for files."""
        origin = {"record": "live", "teach": "file", "correct": "correction"}[action]
        offers = [Offer(label, origin, "", receiver, frames) for label, frames in takes.items()]
        return self.change(action, *takes, offers=offers, **options)

    @property
    def contents(self):
        return self.store.manifest().contents

    @property
    def classes(self):
        return load_classes(self.path, model()) if self.path.exists() else model().classes

    def seconds(self, label):
        return [round(each.used_s) for each in self.contents.of(label)]

    def sense(self, batches, receiver="", **options):
        """The decisions after warm-up, and the calibration's state at the end."""
        pipeline = Pipeline(model(), self.classes, **options)
        decisions = [d for frames in batches for d in pipeline.feed(frames, receiver) if d.motion is not None]
        return decisions, pipeline.checkup().calibration.state
