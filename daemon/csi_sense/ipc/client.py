"""Talk to the running daemon. Free of numpy, so that `csi-sense status` starts quickly."""

from csi_sense.ipc.changes import ChangeClient, ChangeRequest
from csi_sense.ipc.history import HistoryClient, HistoryRequest
from csi_sense.ipc.line import Request
from csi_sense.ipc.status import Status


class AskHome(Request, frozen=True):
    """The status of every room."""


class Flush(Request, frozen=True):
    """Write the settings and empty shapes that wait for their turn."""


class AskStatus(Request, frozen=True):
    pass


class Adjust(Request, frozen=True):
    values: dict[str, float | str]
    by: str = "user"
    """For the history."""


RoomRequest = AskStatus | Adjust | ChangeRequest | HistoryRequest


class Client(ChangeClient, HistoryClient):
    def status(self) -> Status:
        return self.ask(AskStatus(), Status)

    def statuses(self) -> list[Status]:
        """Of every room, unless this client is for one."""
        return [self.status()] if self.room else self.ask(AskHome(), list[Status])

    def flush(self) -> None:
        self.ask(Flush(), type(None))

    def adjust(self, **values: float) -> None:
        """Set `sensitivity`, `motion_off_delay_s` or `presence_hold_s`. It lasts over restarts."""
        self.ask(Adjust(dict(values)), type(None))
