"""The backup file: a zip.

backup.json         the manifest
state/<path>        as in the state folder
history.sqlite      without its clips
config/config.yaml  and beside it, the files of its folder that it names
"""

import re
from pathlib import Path

from msgspec import Struct

from csi_sense.config.keys import Config

VERSION = 1
MANIFEST, HISTORY, CONFIG = "backup.json", "history.sqlite", "config/config.yaml"
STATE, BESIDE_CONFIG = "state/", "config/beside/"
PROFILE = "profile.zip"
OWNER_ONLY = 0o600

_NAME = r"[^/.\0][^/\0]*"
_ROOM = rf"(rooms/{_NAME}/)?"
_STATE_FILE = re.compile(
    rf"identity|first-room\.json|dashboard-token|{_ROOM}(state\.json|empty-room\.json|profile\.zip)"
)
_UNDO_STEP = re.compile(rf"{_ROOM}profile\.zip\.history/(undone-)?\d{{8}}\.zip")


class Manifest(Struct, frozen=True):
    version: int
    name: str
    """The sensor's, which may have come from its host's name."""
    made_at: float
    added_to_config_folder: list[str] = []
    """In the copy from before a restore: the members that were not there yet, and that undo removes."""


def is_state(path: str, with_undo_steps: bool) -> bool:
    return bool(_STATE_FILE.fullmatch(path) or (with_undo_steps and _UNDO_STEP.fullmatch(path)))


def is_beside_config(member: str) -> bool:
    return bool(re.fullmatch(BESIDE_CONFIG + _NAME, member))


def state_files(state_dir: Path, with_undo_steps: bool) -> dict[str, Path]:
    """By member. A room that has left the config is there too, since it may come back."""
    folders = [state_dir, *state_dir.glob("rooms/*/")]
    paths = [path for folder in folders for path in (*folder.iterdir(), *folder.glob("*.history/*"))]
    named = {path.relative_to(state_dir).as_posix(): path for path in sorted(paths)}
    return {STATE + name: path for name, path in named.items() if is_state(name, with_undo_steps)}


def secret_files(config: Config) -> list[Path]:
    return [path for path in (config.mqtt.password_file, config.mqtt.key_file) if path]


def named_files(config: Config) -> list[Path]:
    """Those that a config needs."""
    paths = [*secret_files(config), config.mqtt.ca_file, config.mqtt.cert_file]
    if config.model and config.model.endswith(".tflite"):
        paths += [Path(config.model).with_suffix(suffix) for suffix in (".tflite", ".json", ".npz")]
    return [path for path in paths if path]
