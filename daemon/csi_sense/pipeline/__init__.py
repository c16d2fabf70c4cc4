"""From frames to decisions, in this order:

hops, links (bands)                  quarter seconds of one link
ring (flicker, basis)                its last two seconds
coverage                             whether a walk could be seen in them
denoise (modes)                      the same, without the radios' jitter
spectrum, movement, gait             how much a body moves, and how
restlessness                         how much of that is the link's own noise
windows, model                       the 50 × 240 window and its embedding
sensor, observer                     all that, as one link's evidence
fusion                               a room's links, in step and added up
motion                               the threshold and the off-delay
stillness, empty_room, signs         the cues to a person who keeps still
presence                             the visit
known_links (stand_ins)              which links were calibrated
classes, taught (cues, labels)       how well each label explains a window
excuses                              movement that is no person's
smoothing                            the name of the activity
room, decisions (reasons)            all that, as a decision
streaming (health)                   the whole as one object, and its health
together                             recordings of a room's receivers, fed as they would come live

settings has what users can turn, and tuning what was chosen by measurement. threads keeps NumPy
on one core.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from csi_sense.pipeline.classes import Classes as Classes
    from csi_sense.pipeline.decisions import Decision as Decision
    from csi_sense.pipeline.labels import DEFAULT_LABELS as DEFAULT_LABELS
    from csi_sense.pipeline.links import Link as Link
    from csi_sense.pipeline.model import DEFAULT_MODEL as DEFAULT_MODEL
    from csi_sense.pipeline.model import Model as Model
    from csi_sense.pipeline.model import load_model as load_model
    from csi_sense.pipeline.observer import Observation as Observation
    from csi_sense.pipeline.observer import observe as observe
    from csi_sense.pipeline.settings import Sensing as Sensing
    from csi_sense.pipeline.streaming import Pipeline as Pipeline
else:
    _HOMES = {
        "DEFAULT_LABELS": "labels",
        "Classes": "classes",
        "Decision": "decisions",
        "Link": "links",
        "DEFAULT_MODEL": "model",
        "Model": "model",
        "load_model": "model",
        "Observation": "observer",
        "observe": "observer",
        "Pipeline": "streaming",
        "Sensing": "settings",
    }

    def __getattr__(name: str) -> object:
        """Imports on first use, so that commands which only read settings start without numpy."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
