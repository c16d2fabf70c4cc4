"""A config file's keys as they will be saved, and the service that reads them."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from csi_sense.config.editing import edited
from csi_sense.config.file import EXAMPLE, Values, config_text, read_values
from csi_sense.config.keys import SYSTEM_CONFIG, Config, settled
from csi_sense.errors import CsiSenseError, explained
from csi_sense.radio.host import Host
from csi_sense.setup.questions import NONE, Questions
from csi_sense.storage import replacing
from csi_sense.terminal import say

UNIT = "csi-sensed.service"
DASHBOARD_UNIT = "csi-sense-dashboard.service"
RESTART_S = 240.0


class Draft:
    def __init__(self, host: Host, path: Path | None = None) -> None:
        """Of the installed service's config, unless another is named. That one need not exist yet."""
        system = host.path(SYSTEM_CONFIG)
        self.host, self.path = host, path or system
        self.is_system = self.path.resolve() == system.resolve()
        if self.is_system:
            if not system.exists():
                raise CsiSenseError(
                    "the service is not installed: run `sudo make install` in the checkout first"
                )
            host.require_admin(f"changing {SYSTEM_CONFIG}")
        elif not os.access(folder := self.path.resolve().parent, os.W_OK):
            raise CsiSenseError(f"cannot write in {folder}: check the path, or use sudo")
        self._saved = read_values(self.path) if os.path.lexists(self.path) else {}
        self.values: Values = dict(self._saved)
        with explained(f"{self.path}"):
            self.config  # noqa: B018 (finds its faults before any question)

    @property
    def config(self) -> Config:
        return settled(Config().with_values(self.values))

    def change(self, changes: dict[str, object]) -> None:
        """All of them, or none if they make a wrong config. None unsets a key."""
        values = {key: value for key, value in (self.values | changes).items() if value}
        settled(Config().with_values(values))
        self.values = values  # type: ignore[assignment]

    def ask(
        self, questions: Questions, key: str, question: str, flag: str | None, default: str = NONE
    ) -> bool:
        """Set a key, or for the answer `none` unset it. Returns whether it is set."""
        text = questions.answer(question, flag, str(self.values.get(key, default))).strip()
        self.change({key: None if text.lower() == NONE else text})
        return key in self.values

    def save(self) -> None:
        keys = [*self.values, *(key for key in self._saved if key not in self.values)]
        changes = {key: self.values.get(key) for key in keys if self.values.get(key) != self._saved.get(key)}
        with explained(f"cannot save {self.path}"):
            path = self.path.resolve()
            old = path.read_bytes() if path.exists() else None
            text = edited(EXAMPLE.read_bytes() if old is None else old, changes)
            mode = 0o644 if old is None else stat.S_IMODE(path.stat().st_mode)
            if changes and old is not None:
                _write(path.with_name(f"{path.name}.bak"), old, mode)
            if changes:
                _write(path, (text or config_text(self.values)).encode(), mode)
        if changes and text is None:
            say(f"The file had to be written afresh. Your comments are in {path.name}.bak.")
        say(f"Saved {self.path}." if changes else f"{self.path} is as it was.")
        self._saved = dict(self.values)

    @property
    def has_dashboard(self) -> bool:
        return bool(self.host.ask("systemctl", "is-enabled", DASHBOARD_UNIT))

    def restart_service(self) -> None:
        if self.is_system:
            dashboard = [DASHBOARD_UNIT] if self.has_dashboard else []
            self.host.run("systemctl", "restart", UNIT, *dashboard, timeout_s=RESTART_S)
        else:
            say("It takes effect when the daemon is started again.")

    @contextmanager
    def service_stopped(self) -> Iterator[None]:
        """Afterwards it runs. After a failure, it is as it was."""
        runs_afterwards = bool(self.host.ask("systemctl", "is-active", UNIT))
        self.host.run("systemctl", "stop", UNIT, timeout_s=RESTART_S)
        try:
            yield
            runs_afterwards = True
        finally:
            if runs_afterwards:
                self.restart_service()


def _write(path: Path, content: bytes, mode: int) -> None:
    with replacing(path, mode) as file:
        file.write(content)
