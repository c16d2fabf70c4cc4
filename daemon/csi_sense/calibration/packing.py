"""Dataclasses with arrays in them, as MessagePack. Reading allocates nothing on a header's word."""

from typing import Any

import msgspec
import numpy as np

TYPES = ("<f4", "<f8", "<i4", "<i8")


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, value.tobytes()
    return value.item()


def _array(_: type, plain: Any) -> Any:
    dtype, shape, content = plain
    if dtype not in TYPES:
        raise ValueError("an array has the wrong type")
    array = np.frombuffer(content, dtype).reshape(shape)
    if not np.isfinite(array).all():
        raise ValueError("bad numbers")
    return array


def packed(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_plain)


def unpacked(content: bytes, kind: Any) -> Any:
    return msgspec.msgpack.decode(content, type=kind, dec_hook=_array)
