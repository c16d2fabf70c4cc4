"""Where the dashboard listens, and whether one is there already."""

import errno
import secrets
import socket
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException

from csi_sense.config.values import Endpoint
from csi_sense.dashboard.secret import proof
from csi_sense.errors import explained

LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}
"""For the addresses that stand for every one."""


def link_to(address: Endpoint, token: str) -> str:
    own_name = f"{socket.gethostname().partition('.')[0]}.local"
    return (
        f"http://{Endpoint(own_name if address.host in LOOPBACK_OF else address.host, address.port)}/#{token}"
    )


def listen(wanted: Endpoint, configured: Endpoint, token: str) -> socket.socket | None:
    """None if this sensor's dashboard already serves there, as the installed unit does."""
    with explained(f"cannot listen on {wanted}"):
        try:
            return _bind(wanted)
        except OSError as error:
            if error.errno != errno.EADDRINUSE or not _is_ours(wanted._replace(host=configured.host), token):
                raise
        # The unit has the port, but only on its own address.
        return None if configured.host in (wanted.host, *LOOPBACK_OF) else _bind(wanted._replace(port=0))


def _bind(address: Endpoint) -> socket.socket:
    return socket.create_server(
        address[:2], family=socket.AF_INET6 if ":" in address.host else socket.AF_INET
    )


def _is_ours(address: Endpoint, token: str) -> bool:
    """Another user's program may hold the port, so it is not sent the token."""
    challenge = secrets.token_hex(16)
    line = HTTPConnection(LOOPBACK_OF.get(address.host, address.host), address.port, timeout=5)
    with closing(line), suppress(OSError, HTTPException):
        line.request("GET", f"/proof/{challenge}")
        return line.getresponse().read(64) == proof(token, address.port, challenge)
    return False
