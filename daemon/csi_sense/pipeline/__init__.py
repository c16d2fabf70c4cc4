"""From frames to decisions, in this order:

hops, links (bands)        quarter seconds of one link
ring (basis), denoise      its last two seconds, cleaned
windows, observer          the 50 × 240 window
model, classes, smoothing  its embedding, and the label it is nearest
motion, presence           what needs no labels
decisions, sensor          all of it as one object
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from csi_sense.pipeline.classes import DEFAULT_LABELS as DEFAULT_LABELS
    from csi_sense.pipeline.classes import Classes as Classes
    from csi_sense.pipeline.decisions import Decision as Decision
    from csi_sense.pipeline.links import Link as Link
    from csi_sense.pipeline.model import DEFAULT_MODEL as DEFAULT_MODEL
    from csi_sense.pipeline.model import Model as Model
    from csi_sense.pipeline.model import load_model as load_model
    from csi_sense.pipeline.observer import Observation as Observation
    from csi_sense.pipeline.observer import observe as observe
    from csi_sense.pipeline.sensor import Pipeline as Pipeline
    from csi_sense.pipeline.settings import Sensing as Sensing
else:
    _HOMES = {
        "DEFAULT_LABELS": "classes",
        "Classes": "classes",
        "Decision": "decisions",
        "Link": "links",
        "DEFAULT_MODEL": "model",
        "Model": "model",
        "load_model": "model",
        "Observation": "observer",
        "observe": "observer",
        "Pipeline": "sensor",
        "Sensing": "settings",
    }

    def __getattr__(name: str) -> object:
        """Imports on first use, so that commands which only read settings start without numpy."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
