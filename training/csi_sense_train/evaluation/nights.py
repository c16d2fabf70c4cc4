"""Hours in simulated rooms, which no recording covers. They show the logic at work, not real accuracy."""

from collections.abc import Iterable, Iterator, Sequence

from csi_sense.capture.frames import Frames
from csi_sense.pipeline import Decision, Model, Pipeline
from csi_sense.pipeline.empty_room import EmptyRoom
from csi_sense.pipeline.labels import EMPTY
from csi_sense.simulation import Scene
from csi_sense_train.evaluation.simulated import START, Figures, troubled_rooms

RATES_HZ = (100, 50, 100, 25, 10)
SETTLING_S, WALK_S = 90, 8


def _changing_senders(scene: Scene, seconds: float, senders: int = 3) -> Iterator[Frames]:
    for _ in range(senders):
        yield from scene.play([(EMPTY, seconds / senders)])
        scene.receiver.sender += 1
        scene.rearrange(10)


def empty_night(scene: Scene, model: Model, hours: float) -> Figures:
    """It ends early at the first false motion or presence."""
    pipeline = Pipeline(model)
    for frames in _changing_senders(scene, hours * 3600):
        for decision in pipeline.feed(frames):
            if decision.presence:
                return {"hours": round((decision.time - START) / 3600, 2), "false": decision.reason}
    return {"hours": hours, "false": None}


def _visit(scene: Scene, seconds: float) -> Iterator[Frames]:
    yield from scene.play(
        [(EMPTY, SETTLING_S), ("walking", WALK_S), ("sitting", seconds), ("walking", WALK_S)]
    )
    scene.leave_door_open()
    yield from scene.play([(EMPTY, 900)])


def _with_a_restart(batches: Iterable[Frames], model: Model, at: float) -> Iterator[Decision]:
    empty_room = EmptyRoom()
    pipeline, restarted = Pipeline(model, empty_room=empty_room), False
    for frames in batches:
        if not restarted and frames.time[0] > at:
            pipeline, restarted = Pipeline(model, empty_room=EmptyRoom.from_list(empty_room.as_list())), True
        yield from pipeline.feed(frames)


def long_visit(scene: Scene, model: Model, hours: float) -> Figures:
    """Somebody walks in and sits still, the daemon restarts halfway, and they leave the door open.

    It ends early if they are lost.
    """
    sat = START + SETTLING_S + WALK_S
    left = sat + hours * 3600 + WALK_S
    last_present = left
    for decision in _with_a_restart(_visit(scene, hours * 3600), model, (sat + left) / 2):
        if decision.presence is False and sat < decision.time < left:
            return {"hours": round((decision.time - sat) / 3600, 2), "lost": True, "clear_after_s": None}
        if decision.presence is not False:
            last_present = decision.time
    return {"hours": hours, "lost": False, "clear_after_s": round(last_present - left)}


def _column(rows: Sequence[Figures], key: str) -> list[object]:
    return [row[key] for row in rows]


def quiet(model: Model, hours: float = 8, rooms: int = 24) -> Figures:
    """Empty rooms with every radio fault, for so many hours each."""
    rows = [empty_night(scene, model, hours) for scene in troubled_rooms(rooms, RATES_HZ)]
    return {key: _column(rows, key) for key in rows[0]}


def sitter(model: Model, hours: float = 4, rooms: int = 24) -> Figures:
    rows = [long_visit(scene, model, hours) for scene in troubled_rooms(rooms, RATES_HZ)]
    return {key: _column(rows, key) for key in rows[0]}
