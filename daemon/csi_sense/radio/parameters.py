"""The 34-byte block that tells Nexmon's extractor what to collect."""

import base64
import struct
from collections.abc import Sequence

from csi_sense.capture.channels import Channel
from csi_sense.errors import CsiSenseError

_LAYOUT = struct.Struct("<H?B?BH24sH")
_FIRST_CORE_AND_STREAM = 0x11
MAX_SENDERS = 4
BLOCK_BYTES = _LAYOUT.size


def encode(
    channel: Channel, senders: Sequence[int] = (), frame_control: int | None = None, delay_us: int = 0
) -> str:
    """The block in base64, as nexutil takes it. Without filters, every frame on the channel is reported."""
    if len(senders) > MAX_SENDERS:
        raise CsiSenseError(f"the firmware can filter on {MAX_SENDERS} senders at most, not {len(senders)}")
    block = _LAYOUT.pack(
        channel.chanspec,
        True,
        _FIRST_CORE_AND_STREAM,
        frame_control is not None,
        frame_control or 0,
        len(senders),
        b"".join(sender.to_bytes(6) for sender in senders),
        delay_us,
    )
    return base64.b64encode(block).decode()
