"""The secret in the dashboard's link. It lies in the state folder, so that a phone's bookmark lasts."""

import hmac
import secrets
from pathlib import Path

from csi_sense.errors import CsiSenseError
from csi_sense.storage import make_folder, replacing

TOKEN_HEADER = "X-Csi-Sense-Token"
SHORTEST_TOKEN = 16
MOST_REMEMBERED = 20


def proof(token: str, port: int, challenge: str) -> bytes:
    """Shows that the server on that port has the token, without giving it away."""
    return hmac.digest(token.encode(), f"{port} {challenge}".encode(errors="replace"), "sha256")


class Token:
    """A line each: the one that is valid, then those that it replaced."""

    def __init__(self, state_dir: Path) -> None:
        self._path = state_dir / "dashboard-token"

    def newest_first(self) -> list[bytes]:
        """Read each time, so that a replacement holds at once for every dashboard that runs."""
        try:
            tokens = self._path.read_bytes().split()
        except FileNotFoundError:
            return []
        except OSError as error:
            raise self._refusal(error) from error
        return tokens if tokens and len(tokens[0]) >= SHORTEST_TOKEN else []

    def establish(self, renew: bool = False) -> str:
        tokens = self.newest_first()
        if renew or not tokens:
            tokens = [secrets.token_urlsafe(18).encode(), *tokens[:MOST_REMEMBERED]]
            try:
                self._write(b"\n".join(tokens))
            except OSError as error:
                raise self._refusal(error) from error
        return tokens[0].decode(errors="replace")

    def _write(self, content: bytes) -> None:
        if self._path.exists():
            # In place: the service's group may write the file, but not its folder.
            self._path.write_bytes(content)
            return
        make_folder(self._path.parent)
        with replacing(self._path) as file:
            file.write(content)

    def _refusal(self, error: OSError) -> CsiSenseError:
        fix = "; use sudo, or join the group csi-sense" if isinstance(error, PermissionError) else ""
        return CsiSenseError(f"{self._path}: {error.strerror}{fix}")
