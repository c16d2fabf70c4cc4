"""The machine's tools and files. Every change goes through here, which is what makes a dry run complete.

This module, and those that the installer and firmware_setup import with it, use only the standard library:
they run from a checkout before anything is installed.
"""

import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from csi_sense.errors import CsiSenseError
from csi_sense.storage import replacing

TOOL_TIMEOUT_S = 30.0


class NoAnswerError(CsiSenseError):
    """A tool was still running when its time was up."""


@dataclass(frozen=True)
class Host:
    dry_run: bool = False
    log: Callable[[str], None] = lambda line: None
    """Told of each change before it is made."""
    root: Path = field(default_factory=lambda: Path(os.environ.get("CSI_SENSE_ROOT", "/")))
    """A scratch folder in tests."""

    def path(self, absolute: str | Path) -> Path:
        return self.root / Path(absolute).relative_to("/")

    def read(self, absolute: str | Path) -> str:
        """A file's text, or nothing where it is absent or closed to us."""
        try:
            return self.path(absolute).read_text(errors="replace").strip("\0\n ")
        except OSError:
            return ""

    def has(self, tool: str) -> bool:
        return shutil.which(tool) is not None

    @property
    def is_admin(self) -> bool:
        return os.geteuid() == self.root.stat().st_uid

    def require_admin(self, action: str) -> None:
        if not (self.dry_run or self.is_admin):
            raise CsiSenseError(f"{action} needs root: run it again with sudo")

    def ask(self, *command: str) -> str:
        """What a command that changes nothing prints; nothing where it is missing or fails."""
        try:
            return _execute(command, TOOL_TIMEOUT_S).stdout
        except CsiSenseError:
            return ""

    def inspect(self, *command: str, timeout_s: float = TOOL_TIMEOUT_S) -> str:
        """Both output streams of a command that changes nothing. Raises where it fails."""
        done = _execute(command, timeout_s)
        return done.stdout + done.stderr

    def run(self, *command: str, timeout_s: float = TOOL_TIMEOUT_S) -> None:
        if self._announce(shlex.join(command)):
            _execute(command, timeout_s)

    def wait_until(self, condition: Callable[[], object], timeout_s: float) -> bool:
        """Whether a change took effect in time. A dry run has nothing to wait for."""
        deadline = time.monotonic() + timeout_s
        while not (self.dry_run or condition()):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.2)
        return True

    def write(
        self, absolute: str | Path, content: bytes, mode: int = 0o644, owner: int | None = None
    ) -> None:
        """Replace a file in one step, so that a power cut leaves the old one or the new one."""
        if not self._announce(f"write {absolute}"):
            return
        target = self.path(absolute)
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target, mode) as file:
            file.write(content)
            if owner is not None:
                os.fchown(file.fileno(), owner, -1)

    def link(self, absolute: str | Path, target: str | Path) -> None:
        if self._announce(f"link {absolute} to {target}"):
            draft = self.path(f"{absolute}.new")
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.unlink(missing_ok=True)
            draft.symlink_to(target)
            draft.replace(self.path(absolute))

    def remove(self, absolute: str | Path) -> None:
        target = self.path(absolute)
        if os.path.lexists(target) and self._announce(f"remove {absolute}"):
            if target.is_dir() and not target.is_symlink():
                shutil.rmtree(target)
            else:
                target.unlink()

    def _announce(self, change: str) -> bool:
        self.log(f"would: {change}" if self.dry_run else change)
        return not self.dry_run


def _execute(command: tuple[str, ...], timeout_s: float) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout_s,
            env=os.environ | {"LC_ALL": "C.UTF-8"},
        )
    except FileNotFoundError:
        raise CsiSenseError(f"{command[0]} is not installed, or not on the PATH") from None
    except subprocess.TimeoutExpired:
        raise NoAnswerError(f"`{shlex.join(command)}` gave no answer in {timeout_s:.0f} s") from None
    if done.returncode:
        said = (done.stderr.strip() or done.stdout.strip() or f"exit status {done.returncode}").splitlines()
        raise CsiSenseError(f"`{shlex.join(command)}` failed: {said[-1]}")
    return done
