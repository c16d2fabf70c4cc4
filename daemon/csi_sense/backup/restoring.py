"""Makes this install the sensor that a backup was taken of, after keeping a copy of what it was."""

import os
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from csi_sense.backup import layout
from csi_sense.backup.layout import BESIDE_CONFIG, CONFIG, HISTORY, OWNER_ONLY, STATE, VERSION, Manifest
from csi_sense.backup.making import Warn, write_backup
from csi_sense.backup.reading import Backup, check_unpacked, open_backup
from csi_sense.config.file import LARGEST_BYTES, anchored, config_text, parse_values
from csi_sense.config.keys import SYSTEM_CONFIG, SYSTEM_STATE_DIR, Config, load_config
from csi_sense.errors import CsiSenseError, explained
from csi_sense.history.snapshots import put_back
from csi_sense.storage import locked, make_folder, replacing

COPIES = "before-restore"
KEPT_COPIES = 3
READABLE = 0o644
RUNNING = "the daemon is using it; stop it first, with `sudo systemctl stop csi-sensed`"


@dataclass(frozen=True)
class Install:
    state_dir: Path
    config_file: Path
    config: Config | None
    """None if there is none yet, or a broken one."""

    @classmethod
    def at(cls, config_file: Path | None, state_dir: Path | None, fallback: Config) -> "Install":
        """A config that is here already says where the state is."""
        config = None
        if (config_file or SYSTEM_CONFIG).exists():
            with suppress(CsiSenseError):
                config = load_config(config_file)
        state_dir = (state_dir or (config or fallback).state_dir).absolute()
        is_system = state_dir == SYSTEM_STATE_DIR or (config is not None and config.state_dir == state_dir)
        return cls(
            state_dir, config_file or (SYSTEM_CONFIG if is_system else state_dir / "config.yaml"), config
        )

    def path_of(self, member: str) -> Path:
        if member.startswith(STATE):
            return self.state_dir / member.removeprefix(STATE)
        return self.config_file if member == CONFIG else self.config_file.with_name(Path(member).name)

    def copies(self) -> list[Path]:
        """From before each of the last restores, oldest first."""
        return sorted((self.state_dir / COPIES).glob("[0-9]" * 8 + ".zip"))


@dataclass(frozen=True)
class Restored:
    manifest: Manifest
    install: Install
    has_config: bool


def restore(source: Path, config_file: Path | None, state_dir: Path | None, warn: Warn) -> Restored:
    with open_backup(source) as backup:
        with explained(f"{source}"):
            text = backup.read(CONFIG, LARGEST_BYTES + 1) if CONFIG in backup.members else None
            with explained("its config"):
                config = _parsed(text or b"", config_file or SYSTEM_CONFIG)
        # Only a config that is named for it may send the state somewhere new.
        install = Install.at(config_file, state_dir, config if config_file else Config())
        with _unpacked(backup, install) as unpacked:
            with explained(f"{source}"):
                check_unpacked(unpacked, backup.members)
                _refuse_strays(backup.members, config)
            if text is not None:
                (unpacked / CONFIG).write_bytes(_fitted(text, backup.manifest.name, install))
            elif backup.manifest.name != (install.config or Config()).name:
                warn(f"For the same topics, set `name: {backup.manifest.name}` in the config.")
            _replace(backup, unpacked, install, config, warn)
        return Restored(backup.manifest, install, text is not None)


def undo_restore(config_file: Path | None, state_dir: Path | None, warn: Warn) -> Restored:
    """It is a restore too, so a second one takes it back."""
    install = Install.at(config_file, state_dir, Config())
    if not (copies := install.copies()):
        raise CsiSenseError(f"there is no restore to undo in {install.state_dir}")
    with open_backup(copies[-1], with_undo_steps=True) as backup, _unpacked(backup, install) as unpacked:
        config = Config()
        with suppress(CsiSenseError):
            config = load_config(unpacked / CONFIG)
        _replace(backup, unpacked, install, config, warn)
        return Restored(backup.manifest, install, CONFIG in backup.members)


@contextmanager
def _unpacked(backup: Backup, install: Install) -> Iterator[Path]:
    """In the state folder, from where each file is one rename away from its place."""
    with explained(f"cannot restore to {install.state_dir}"):
        make_folder(install.state_dir)
        make_folder(install.state_dir / COPIES)
        with (
            locked(install.state_dir, RUNNING),
            tempfile.TemporaryDirectory(dir=install.state_dir) as scratch,
        ):
            if os.geteuid() == 0:
                owner = install.state_dir.stat()
                os.chown(scratch, owner.st_uid, owner.st_gid)
            backup.unpack(Path(scratch))
            yield Path(scratch)


def _refuse_strays(members: list[str], config: Config) -> None:
    named = {BESIDE_CONFIG + path.name for path in layout.named_files(config)}
    if strays := [name for name in members if name.startswith(BESIDE_CONFIG) and name not in named]:
        raise CsiSenseError(f"{strays[0]!r} does not belong in it")


def _parsed(text: bytes, config_file: Path) -> Config:
    """As it would be read in that place."""
    return Config().with_values(anchored(parse_values(text), config_file))


def _fitted(text: bytes, name: str, install: Install) -> bytes:
    """The config as it was, unless that would name other folders than this install's, or another sensor."""
    config = _parsed(text, install.config_file)
    changes: dict[str, object] = {}
    if config.name != name:
        changes["name"] = name
    if config.state_dir.resolve() != install.state_dir.resolve():
        changes |= {
            "state_dir": install.state_dir,
            "socket_dir": install.config and install.config.socket_dir,
        }
    return config_text({**parse_values(text), **changes}).encode() if changes else text


def _replace(backup: Backup, unpacked: Path, install: Install, config: Config, warn: Warn) -> None:
    beside = [name for name in backup.members if name.startswith("config/")]
    going = backup.manifest.added_to_config_folder
    state = layout.state_files(install.state_dir, with_undo_steps=True)
    _keep_copy(install, state, [*beside, *going], warn)
    try:
        # The config's folder goes first, as the likeliest to refuse.
        secrets = [path.name for path in layout.secret_files(config)]
        for name in beside:
            _write_beside_config(unpacked / name, install.path_of(name), install, Path(name).name in secrets)
        for name in [*going, *(state.keys() - set(backup.members))]:
            install.path_of(name).unlink(missing_ok=True)
        for name in backup.members:
            if name.startswith(STATE):
                for parent in reversed(Path(name.removeprefix(STATE)).parents):
                    make_folder(install.state_dir / parent)
                (unpacked / name).replace(install.path_of(name))
        put_back(unpacked / HISTORY if HISTORY in backup.members else None, install.state_dir)
    except OSError as error:
        raise CsiSenseError(
            f"{error.filename}: {error.strerror}; `csi-sense restore --undo` puts everything back"
        ) from error


def _keep_copy(install: Install, state: Mapping[str, Path], beside: list[str], warn: Warn) -> None:
    there = {name: install.path_of(name) for name in beside if install.path_of(name).exists()}
    name = (install.config or Config()).name
    manifest = Manifest(VERSION, name, time.time(), [each for each in beside if each not in there])
    copies = install.copies()
    copy = install.state_dir / COPIES / f"{int(copies[-1].stem) + 1 if copies else 1:08}.zip"
    write_backup(copy, manifest, {**state, **there}, install.state_dir, warn)
    for old in install.copies()[:-KEPT_COPIES]:
        old.unlink()


def _write_beside_config(source: Path, target: Path, install: Install, is_secret: bool) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target, OWNER_ONLY if is_secret else READABLE) as file:
        file.write(source.read_bytes())
        if is_secret and os.geteuid() == 0:
            os.fchown(file.fileno(), install.state_dir.stat().st_uid, -1)
