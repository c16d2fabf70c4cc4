"""What the daemon says of one room. `csi-sense status --json` prints it."""

from msgspec import Struct

from csi_sense.calibration.progress import Progress
from csi_sense.ipc.changes import ProfileStatus
from csi_sense.pipeline.decisions import Decision
from csi_sense.pipeline.health import PipelineHealth
from csi_sense.pipeline.reasons import Reason

SILENT_AFTER_S = 3


class Health(PipelineHealth, frozen=True):
    frames_received: int
    frames_dropped: int
    silent_s: float
    problems: list[str]


class SensingStatus(Struct, frozen=True):
    sender: str | None
    sensitivity: float
    motion_off_delay_s: float
    presence_hold_s: float


class CaptureStatus(Struct, frozen=True):
    pid: int
    restarts: int
    problem: str | None


class MqttStatus(Struct, frozen=True):
    broker: str | None = None
    connected: bool = False
    problem: str | None = None


class Status(Struct, frozen=True):
    name: str
    rooms: list[str]
    """The names of all the daemon's rooms."""
    version: str
    pid: int
    uptime_s: float
    source: str
    model: str
    labels: list[str]
    signal: bool
    decision: Decision | None
    sensing: SensingStatus
    health: Health
    capture: CaptureStatus
    mqtt: MqttStatus
    profile: ProfileStatus
    job: Progress | None

    def why_no_signal(self) -> str:
        """The likeliest reason why the room has nothing to sense with."""
        health, sender = self.health, self.sensing.sender
        if self.capture.problem:
            cause = self.capture.problem
        elif not health.frames_received:
            cause = f"no CSI packets have arrived on {self.source}"
        elif health.silent_s > SILENT_AFTER_S:
            cause = f"no CSI packets have arrived on {self.source} for {health.silent_s:.0f} s"
        elif health.blind and health.blind.reason not in (Reason.NO_PACKETS, Reason.WARMING_UP):
            cause = health.blind.explained
        else:
            pinned = f" from the pinned sender {sender}" if sender else ""
            cause = f"CSI arrives, but too little is usable{pinned}"
        return f"{cause}; run `csi-sense doctor`"
