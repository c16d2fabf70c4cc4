"""The int8 backbone, with the input contract and default prototypes that lie beside it."""

import hashlib
import json
import os
import platform
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module, resources
from pathlib import Path
from typing import Any

import numpy as np

from csi_sense.errors import CsiSenseError, explained
from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.classes import Classes
from csi_sense.pipeline.windows import CONTRACT

DEFAULT_MODEL = "zprcn"
EMBEDDING_SIZE = 64
RUNTIME = "tflite_runtime" if platform.machine() == "armv7l" else "ai_edge_litert"


class Backbone:
    """Not thread-safe."""

    def __init__(self, content: bytes) -> None:
        with _runtime_log_hidden():
            runtime = import_module(f"{RUNTIME}.interpreter")
            self._interpreter = runtime.Interpreter(model_content=content, num_threads=1)
            self._interpreter.allocate_tensors()
        (self._input,) = self._interpreter.get_input_details()
        (self._output,) = self._interpreter.get_output_details()

    def embed(self, windows: Floats) -> Floats:
        embeddings = np.empty((len(windows), EMBEDDING_SIZE), np.float32)
        scale, zero = self._input["quantization"]
        for row, window in enumerate(windows):
            quantised = np.rint(window * (1 / scale) + zero).clip(-128, 127).astype(np.int8)
            self._interpreter.set_tensor(self._input["index"], quantised[None])
            self._interpreter.invoke()
            embeddings[row] = self._interpreter.get_tensor(self._output["index"])
        scale, zero = self._output["quantization"]
        return np.asarray((embeddings - zero) * scale)


class Model(Backbone):
    def __init__(self, name: str, content: bytes, portable: int, classes: Classes) -> None:
        super().__init__(content)
        ends = [(end["dtype"], end["shape"].tolist()[1:]) for end in (self._input, self._output)]
        if ends != [(np.int8, CONTRACT["shape"]), (np.int8, [EMBEDDING_SIZE])]:
            raise ValueError("it is not an int8 network from 50 × 240 to 64")
        self.name = name
        self.digest = digest_of(content)
        self.portable = portable
        """How many of the first outputs were trained to mean the same in every room."""
        self.classes = classes


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def load_model(name_or_path: str | Path | None = None) -> Model:
    """A shipped model by name, or a `.tflite` file with its `.json` and `.npz` beside it."""
    path = path_of(str(name_or_path or DEFAULT_MODEL))
    with explained(f"model {path}"):
        content = path.read_bytes()
        try:
            facts = json.loads(_beside(path, ".json").read_bytes())
            _check_contract(facts["input"])
            # The runtime can crash on a damaged file, so it never gets one.
            if facts["sha256"] != digest_of(content):
                raise ValueError("its checksum is wrong")
            with _beside(path, ".npz").open("rb") as file:
                classes = Classes.from_arrays(dict(np.load(file)))
            return Model(path.stem, content, int(facts["portable_outputs"]), classes)
        except (ValueError, LookupError, TypeError, AttributeError, EOFError, zipfile.BadZipFile) as error:
            raise CsiSenseError(f"damaged ({error}); install or export it again") from error


def _beside(path: Path, suffix: str) -> Path:
    if not path.with_suffix(suffix).exists():
        raise CsiSenseError(f"{path.stem}{suffix} must lie beside it")
    return path.with_suffix(suffix)


def path_of(name: str) -> Path:
    if "/" in name or name.lower().endswith(".tflite"):
        return Path(name)
    shipped = {path.stem: path for path in Path(str(resources.files("csi_sense_models"))).glob("*.tflite")}
    if name.lower() not in shipped:
        raise CsiSenseError(f"no model {name!r}; name {' or '.join(sorted(shipped))}, or a .tflite file")
    return shipped[name.lower()]


def _check_contract(wanted: dict[str, Any]) -> None:
    for key, given in CONTRACT.items():
        if wanted.get(key) != given:
            raise CsiSenseError(f"it needs input {key} {wanted.get(key)!r}, and the daemon makes {given!r}")


@contextmanager
def _runtime_log_hidden() -> Iterator[None]:
    """The runtime announces itself on standard error, and has no setting against it."""
    kept = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
