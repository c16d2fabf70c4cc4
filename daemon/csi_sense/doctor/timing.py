"""Runs the model and the pipeline on this machine, and says how long they take."""

import time

from csi_sense.pipeline import Model, Pipeline, load_model, observe
from csi_sense.simulation import simulate

SIGNAL_S = 10


def timings(model: Model) -> dict[str, str]:
    """In CPU time, on simulated 80 MHz frames at 100 a second."""
    scenes = {activity: list(simulate([(activity, SIGNAL_S)])) for activity in ("empty", "walking")}
    windows = [each.window[None] for each in observe(scenes["walking"], model)]
    start = time.process_time()
    for window in windows:
        model.embed(window)
    found = {f"model {model.name}": f"{(time.process_time() - start) / len(windows) * 1000:.2f} ms a window"}
    for activity, batches in scenes.items():
        pipeline, start = Pipeline(model), time.process_time()
        for frames in batches:
            pipeline.feed(frames)
        found[f"pipeline, {activity}"] = f"{(time.process_time() - start) / SIGNAL_S:.2%} of a core"
    return found


if __name__ == "__main__":  # The installer's proof that what it installed runs.
    print(timings(load_model()))
