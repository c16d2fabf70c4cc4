"""Ways to read a run of decisions, and to join recordings into one."""

from itertools import groupby

from csi_sense.capture.frames import Frames, joined

START = 1.8e9


def runs(decisions, key):
    return [value for value, _ in groupby(getattr(decision, key) for decision in decisions)]


def seconds_when(decisions, key, value):
    return [decision.time - START for decision in decisions if getattr(decision, key) is value]


def share(decisions, key, value):
    return len(seconds_when(decisions, key, value)) / len(decisions)


def whole(batches):
    return next(joined(batches))


def one_after_another(*parts):
    """Frames, and numbers for seconds of silence."""
    now = START
    for part in parts:
        if isinstance(part, Frames):
            seconds = part.time[-1] - part.time[0]
            yield part.shifted(now - part.time[0])
            now += seconds * (1 + 1 / len(part))
        else:
            now += part
