"""Whether a capture file is good enough to sense with."""

from collections import Counter
from pathlib import Path

import numpy as np

from csi_sense.capture.files import read_csi
from csi_sense.capture.frames import first_seconds
from csi_sense.capture.tally import Tally
from csi_sense.config.keys import Config
from csi_sense.doctor.findings import Remark, Step
from csi_sense.doctor.reception import Fixes, Reception
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline import Pipeline, load_model
from csi_sense.pipeline.hops import HOP_S, SILENCE_S

JUDGED_S = 60.0


class Capture(Reception):
    def __init__(self, path: Path, config: Config) -> None:
        super().__init__(config.sensing.sender, Fixes())
        self._path, self._config = path, config

    def steps(self) -> list[Step]:
        return [self.file, *self.reception_steps(), self.model]

    def file(self) -> str | Remark:
        tally = Tally()
        batches = list(first_seconds(read_csi(self._path, tally), JUDGED_S))
        pauses = np.diff(np.concatenate([frames.time for frames in batches]))
        # Clock steps are no time at all, but a quiet channel's long pauses are.
        seconds = max(float(pauses.clip(0, SILENCE_S).sum()), HOP_S)
        self.hear(batches, seconds)
        found = f"{len(pauses) + 1:,} frames in {'the first ' * (seconds >= JUDGED_S)}{seconds:.1f} s"
        return Remark(f"{found}, then cut off inside a packet") if tally.cut_off else found

    def model(self) -> str:
        model = load_model(self._config.model)
        pipeline = Pipeline(model, sensing=self._config.sensing)
        decisions = (decision for frames in self._batches for decision in pipeline.feed(frames))
        said = Counter(decision.activity for decision in decisions if decision.motion is not None)
        if not said:
            raise CsiSenseError("too short or too broken up for a decision: capture 10 s of steady traffic")
        return f"{model.name} says mostly {said.most_common(1)[0][0]}, uncalibrated"
