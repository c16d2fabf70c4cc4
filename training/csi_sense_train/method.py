"""A method is a backbone, an input and objectives, written `BACKBONE,INPUT,OBJECTIVE+OBJECTIVE:WEIGHT`."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from csi_sense.errors import CsiSenseError, explained
from csi_sense.names import parse_number
from csi_sense_train.backbones import architecture
from csi_sense_train.inputs import Input
from csi_sense_train.objectives import OBJECTIVES

NAMED = {
    "pn": "cnn,frames,prototypes",
    "pn-dropout": "cnn-dropout,frames,prototypes",
    "pn-lstm": "cnn-lstm,frames,prototypes",
    "zprcn": "zprcn-paper,frames,prototypes",
    "pn-fine": "cnn-fine,frames,prototypes",
    "pn-fine-lstm": "cnn-fine-lstm,frames,prototypes",
    "std": "mba,dfs,recogniser",
    "adv": "mba,dfs,recogniser+adversary:0.1",
    "jcr": "mba,dfs,recogniser+reconstruction",
    "att": "mba-attention,dfs,recogniser",
    "mba-1e-8": "mba,dfs,recogniser+alignment:1e-8",
    "mba-0.1": "mba,dfs,recogniser+alignment:0.1",
    "mba": "mba,dfs,recogniser+alignment",
    "gadf": "mba-gadf,gadf,recogniser",
    "ours": "zprcn,varied-slots,recogniser+across-rooms+describe",
    "shipped-method": "zprcn,varied-slots,across-rooms+within-room+describe:4",
}
"""The rows of the comparison."""


@dataclass(frozen=True)
class Method:
    backbone: str
    input: Input
    objectives: dict[str, float]

    @classmethod
    def parse(cls, text: str) -> Method:
        with explained(f"method {text!r}"):
            parts = [part.strip() for part in NAMED.get(text.lower(), text).rsplit(",", 2)]
            if len(parts) != 3:
                raise CsiSenseError(f"write BACKBONE,INPUT,OBJECTIVE or one of {', '.join(NAMED)}")
            architecture(parts[0])
            method = cls(parts[0], Input.parse(parts[1]), dict(map(_objective, parts[2].split("+"))))
            if "describe" in method.objectives and not method.input.is_the_daemons:
                raise CsiSenseError("describe needs the daemon's windows; use the input slots")
            return method

    def __str__(self) -> str:
        """As `parse` reads it."""
        size = ":{}x{}".format(*self.input.size) if self.input.size and not self.input.is_the_daemons else ""
        objectives = (name if weight == 1 else f"{name}:{weight}" for name, weight in self.objectives.items())
        return f"{self.backbone},{self.input.kind}{size},{'+'.join(objectives)}"

    @property
    def source(self) -> Path | None:
        """The file of a user's own backbone."""
        path = self.backbone.rpartition(":")[0]
        return Path(path) if path else None

    def identity(self) -> tuple[object, ...]:
        """Changes with the method, an edit to a user's backbone included."""
        return self, self.source and self.source.read_bytes()


def _objective(text: str) -> tuple[str, float]:
    name, _, weight = text.strip().lower().partition(":")
    if name not in OBJECTIVES:
        raise CsiSenseError(f"there is no objective {name!r}; choose from {', '.join(OBJECTIVES)}")
    return name, parse_number(weight or "1", 0, 1e6)
