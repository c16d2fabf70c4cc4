"""The picture that `csi-sense inspect --plot` draws."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from csi_sense.capture.files import read_csi
from csi_sense.capture.frames import Frames, first_seconds, joined
from csi_sense.errors import CsiSenseError, explained
from csi_sense.pipeline import Decision, Link, Pipeline, load_model
from csi_sense.pipeline.links import followed, survey

DRAWN_S = 600.0
MOST_COLUMNS = 2000
FORMATS = (".png", ".svg", ".pdf", ".jpg")


def draw(capture: Path, image: Path) -> None:
    """The followed link's first ten minutes, above what the sensor makes of them."""
    if image.suffix.lower() not in FORMATS:
        raise CsiSenseError(f"{image}: an image's name ends in {', '.join(FORMATS)}")
    if not (take := followed(first_seconds(read_csi(capture), DRAWN_S))):
        raise CsiSenseError(f"{capture}: no usable signal to draw")
    frames, link = next(joined(take)), next(iter(survey(take)))
    start, end = frames.time.min(), frames.time.max()
    figure = Figure(figsize=(11, 7), layout="constrained")
    waterfall, level, activity = figure.subplots(3, sharex=True, height_ratios=(4, 1, 1.2))
    waterfall.set_title(f"{capture.name}: {link.describe()}", parse_math=False)
    _draw_amplitudes(waterfall, frames, link)
    decisions = Pipeline(load_model()).feed(frames)
    _draw_decisions(level, activity, [each for each in decisions if each.motion is not None], start)
    activity.set(xlim=(0, max(end - start, 0.1)), xlabel="seconds")
    with explained(f"{image}"):
        figure.savefig(image, dpi=110)


def _draw_amplitudes(axes: Axes, frames: Frames, link: Link) -> None:
    """Columns are moments, not packets, so gaps show as gaps."""
    times = np.sort(frames.time)
    moments = np.linspace(times[0], times[-1], MOST_COLUMNS)
    latest = frames[np.argsort(frames.time)[np.searchsorted(times, moments, "right") - 1]]
    decibels = 20 * np.log10(latest.amplitude() + 1e-9)
    # The receiver's gain jumps from packet to packet, and the room's own shape would hide movement.
    decibels -= decibels[:, link.live].mean(axis=1, keepdims=True)
    decibels -= np.median(decibels, axis=0)
    decibels[:, ~link.live] = np.nan
    decibels[moments - latest.time > 0.5] = np.nan
    extent = (0, max(times[-1] - times[0], 0.1), -link.bins / 2, link.bins / 2)
    shown = axes.imshow(decibels.T, "RdBu_r", vmin=-4, vmax=4, aspect="auto", origin="lower", extent=extent)
    axes.set(ylabel="subcarrier", facecolor="0.85")
    axes.figure.colorbar(shown, ax=axes, pad=0.01, label="amplitude, dB from the usual")


def _draw_decisions(level: Axes, activity: Axes, decisions: list[Decision], start: float) -> None:
    seconds = [each.time - start for each in decisions]
    level.fill_between(seconds, [float(bool(each.motion)) for each in decisions], step="post", alpha=0.2)
    level.plot(seconds, [each.motion_level or 0 for each in decisions])
    level.set(ylabel="motion", ylim=(0, 1.05))
    activity.plot(seconds, [each.activity for each in decisions], "s", markersize=4)
    activity.margins(y=0.3)
