"""Writes a backup. The daemon may be running: each file that it writes is replaced in one step."""

import tempfile
import time
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path

import msgspec

from csi_sense.backup.layout import (
    BESIDE_CONFIG,
    CONFIG,
    HISTORY,
    MANIFEST,
    OWNER_ONLY,
    PROFILE,
    VERSION,
    Manifest,
    is_beside_config,
    named_files,
    state_files,
)
from csi_sense.backup.reading import check_profile, open_backup
from csi_sense.calibration.profile import DamagedProfileError
from csi_sense.config.keys import Config
from csi_sense.errors import CsiSenseError, explained
from csi_sense.history.snapshots import take_snapshot
from csi_sense.ipc.client import Client
from csi_sense.storage import replacing

Warn = Callable[[str], object]


def back_up(target: Path, config: Config, config_file: Path | None, warn: Warn) -> list[str]:
    """The members."""
    _flush(Client(config.sockets), warn)
    with explained(f"{config.state_dir}"):
        files = state_files(config.state_dir, with_undo_steps=False)
        if not files:
            raise CsiSenseError("there is nothing to back up; the daemon has not run with this state folder")
    _refuse_to_overwrite(target)
    for name, path in list(files.items()):
        try:
            if path.name == PROFILE:
                check_profile(path)
        except DamagedProfileError as error:
            warn(f"Left out: {error}")
            del files[name]
    if config_file:
        files |= _config_files(config, config_file, warn)
    return write_backup(target, Manifest(VERSION, config.name, time.time()), files, config.state_dir, warn)


def _flush(daemon: Client, warn: Warn) -> None:
    """To spare the card, a running daemon holds back what it has learnt for up to a quarter of an hour."""
    try:
        if daemon.running():
            daemon.flush()
    except CsiSenseError as error:
        warn(f"The latest settings and empty shapes may be missing: {error}")


def _refuse_to_overwrite(target: Path) -> None:
    with explained(f"{target}"):
        if not target.exists() or (target.is_file() and not target.stat().st_size):
            return
    try:
        with open_backup(target):
            return
    except CsiSenseError:
        raise CsiSenseError(
            f"{target} exists, and is no backup of this release; choose another name"
        ) from None


def _config_files(config: Config, config_file: Path, warn: Warn) -> dict[str, Path]:
    """A restore writes nowhere but in the state folder and the config's, so only those files travel."""
    files = {CONFIG: config_file}
    for path in named_files(config):
        member = BESIDE_CONFIG + path.name
        if (
            path.parent.resolve() == config_file.parent.resolve()
            and is_beside_config(member)
            and path.exists()
        ):
            files[member] = path
        else:
            warn(f"Left out: {path}, which the config names, as it does not lie beside it. Copy it yourself.")
    return files


def write_backup(
    target: Path, manifest: Manifest, files: Mapping[str, Path], state_dir: Path, warn: Warn
) -> list[str]:
    with (
        explained(f"cannot write {target}"),
        tempfile.TemporaryDirectory(dir=target.parent) as scratch,
        replacing(target, OWNER_ONLY) as file,
        zipfile.ZipFile(file, "w", strict_timestamps=False) as archive,
    ):
        archive.writestr(MANIFEST, msgspec.json.encode(manifest))
        for name, path in {**files, **_history(state_dir, Path(scratch), warn)}.items():
            try:
                archive.write(path, name)
            except PermissionError:
                raise CsiSenseError(f"you may not read {path}; run it again with sudo") from None
        return archive.namelist()


def _history(state_dir: Path, scratch: Path, warn: Warn) -> dict[str, Path]:
    try:
        return {HISTORY: scratch / HISTORY} if take_snapshot(state_dir, scratch / HISTORY) else {}
    except CsiSenseError as error:
        warn(f"Left out: the history ({error})")
        return {}
