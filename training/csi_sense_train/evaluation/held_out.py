"""Refuses to score what a model or a profile was fitted to, which would score too well."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from csi_sense.calibration.store import ProfileStore
from csi_sense.capture.frames import Frames
from csi_sense.errors import CsiSenseError
from csi_sense_train.data.marks import fitted_to, marks_of, overlap, sample_marks


class Fitted:
    def __init__(self, model: Path, profile: Path | None = None) -> None:
        self._marks = {f"the model {model}": fitted_to(model)}
        if profile:
            self.add(f"the profile {profile}", ProfileStore(profile).frames())

    def add(self, name: str, batches: Iterable[Frames]) -> None:
        self._marks[name] = sample_marks(batches)

    def check(self, frames: Frames, path: Path) -> None:
        marks = marks_of([frames])
        for fitted, known in self._marks.items():
            if overlap(marks, known):
                raise CsiSenseError(
                    f"{fitted} is fitted to packets of {path}, so a score would mean nothing; "
                    "use recordings that it has not seen"
                )

    def unseen(self, batches: Iterable[Frames], path: Path) -> Iterator[Frames]:
        """The same frames, checked."""
        for frames in batches:
            self.check(frames, path)
            yield frames
