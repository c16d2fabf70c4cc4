"""A past for tests: one that a daemon senses, or one that is written straight to the disk."""

import json
import random
from datetime import datetime

from csi_sense.capture.frames import in_pieces
from csi_sense.config.keys import Retention
from csi_sense.history.archive import Archive
from csi_sense.history.clipper import Clipper
from csi_sense.history.database import Database
from csi_sense.history.diary import Diary
from csi_sense.history.entries import Minute
from csi_sense.history.keeper import Keeper, RoomAtStart
from csi_sense.ipc.history import Episode, Kind
from csi_sense.ipc.identity import Identity
from csi_sense.pipeline import Sensing
from csi_sense.simulation import simulate
from support.processes import cli


def history(daemon, *options):
    return list(map(json.loads, cli("history", "--json", *options, *daemon.options).stdout.splitlines()))


def visit_once(daemon):
    daemon.play(simulate([("empty", 5), ("walking", 6), ("empty", 7)]), speed=50)
    daemon.wait(lambda status: (status["decision"] or {}).get("time", 0) > daemon.stream_time - 1, "the end")


def keeper_at(state_dir, now, rooms=("hall",), **retention):
    at_start = dict.fromkeys(rooms, RoomAtStart(Sensing().adjustable, state_dir / "profile.zip"))
    keeper = Keeper(state_dir, Retention(**retention), Identity(b"secret").alias, at_start, now)
    keeper.write([], now)
    return keeper


def live_through(keeper, pipeline, batches, room="hall"):
    """As the daemon would, at any speed. Returns the decisions."""
    diary, clipper, decisions = Diary(room, pipeline.checkup), Clipper(room), []
    pipeline.on_followed = clipper.hear
    for frames in in_pieces(batches):
        for decision in pipeline.feed(frames):
            decisions.append(decision)
            diary.note(decision, pipeline.sensing.threshold)
            if footage := clipper.note(decision, pipeline.sensing.threshold):
                keeper.keep(footage)
    keeper.write(diary.unsaved(), decisions[-1].time)
    return decisions


def _visit(room, start, bursts, rng):
    """Walks, with a person who keeps still between them."""
    time, links = start, {"pi/..02:03": 1.3}
    for burst in range(bursts):
        seconds, strength = rng.randrange(16, 120) / 4, round(rng.uniform(1.2, 9), 2)
        rest_s = rng.randrange(20, 160) if burst < bursts - 1 else 45
        yield Episode(time, room, Kind.MOTION, time + seconds, "movement", "", strength, 1.0, links)
        yield Episode(time, room, Kind.ACTIVITY, time + seconds, "movement", "walking", strength)
        yield Episode(time + seconds, room, Kind.ACTIVITY, time + seconds + rest_s, "hold", "standing", 0.4)
        time += seconds + rest_s
    kept_s = {"movement": (time - start - 45) // 5, "breathing": (time - start - 45) * 4 // 5, "hold": 45}
    yield Episode(start, room, Kind.PRESENCE, time, "movement", "", 9.0, 1.0, links, kept_s)


def made_up_days(room, start, end, hours=range(7, 23), pause_s=1800):
    """A room's episodes and trace, in order of their end. By default it has 300 starts of motion a day."""
    rng, time, episodes = random.Random(f"{room} {start}"), start, []
    while True:
        arrival = time + rng.randrange(60, pause_s)
        while datetime.fromtimestamp(arrival).hour not in hours:
            arrival += rng.randrange(1800)
        visit = list(_visit(room, arrival, rng.randrange(1, 20), rng))
        if visit[-1].end > end:
            break
        episodes += [Episode(time, room, Kind.ACTIVITY, arrival, "quiet", "empty", 0.2), *visit]
        time = visit[-1].end
    episodes.append(Episode(time, room, Kind.ACTIVITY, end, "quiet", "empty", 0.2))
    moved = {each.start // 60: each.strength for each in episodes if each.kind is Kind.MOTION}
    trace = [
        Minute(60 * minute, room, 60, moved.get(minute, rng.randrange(5, 25) / 100), rng.randrange(88, 101))
        for minute in range(int(start // 60), int(end // 60))
    ]
    return sorted([*episodes, *trace], key=lambda entry: entry.end)


def store(state_dir, entries):
    (archive := Archive(state_dir)).folder.mkdir(parents=True, exist_ok=True)
    with Database.opened(archive.path, writable=True) as database:
        database.save(entries)
