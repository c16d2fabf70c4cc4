"""Makes more of a real recording: another pace, rate, strength or noise, or a simulated body in its quiet."""

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.frames import Frames
from csi_sense.capture.grids import BAND_5_GHZ
from csi_sense.simulation.bodies import ECHO, Act
from csi_sense.simulation.rooms import Room
from csi_sense.simulation.wobble import log_uniform
from csi_sense_train.data.clips import USUAL_AMPLITUDE


def _with_amplitude(like: Frames, time: NDArray[np.float64], amplitude: NDArray[np.floating]) -> Frames:
    scaled = amplitude * (USUAL_AMPLITUDE / np.maximum(amplitude.mean(axis=1, keepdims=True), 1e-9))
    return Frames.from_csi(time, scaled.astype(np.complex64), chanspec=int(like.chanspec[0]))


def varied(frames: Frames, rng: np.random.Generator) -> Frames:
    time = (frames.time - frames.time[0]) * rng.uniform(0.85, 1.18)
    kept = rng.random(len(time)) < log_uniform(rng, 15, 300) * time[-1] / len(time)
    amplitude = frames.amplitude()[kept] ** log_uniform(rng, 0.3, 1.8)
    noise = log_uniform(rng, 0.001, 0.04) * amplitude.mean() * rng.standard_normal(amplitude.shape)
    return _with_amplitude(frames, time[kept], np.abs(amplitude + noise))


def with_body(quiet: Frames, activity: str, rng: np.random.Generator) -> Frames:
    room, time = Room(rng, quiet.bins), quiet.time - quiet.time[0]
    room.at_2_ghz = not quiet.chanspec[0] & BAND_5_GHZ
    act = Act(activity, room.somewhere(rng), room.floor, time[-1], rng)
    effect = np.abs(room.still + room.echoes(act.points(time), ECHO)) / (np.abs(room.still) + 0.05)
    return _with_amplitude(quiet, time, quiet.amplitude() * effect)
