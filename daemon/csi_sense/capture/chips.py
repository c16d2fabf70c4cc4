"""The radios that report CSI. Broadcom's numbers are Nexmon's, and the rest are ours."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray


class Chip(IntEnum):
    """Saved captures hold these numbers, so none may change."""

    BCM4339 = 0x0001
    BCM4358 = 0x0003
    BCM43455c0 = 0x0065
    BCM4366c0 = 0x006A
    ESP32 = 0xC501
    IWL5300 = 0xC502
    Atheros = 0xC503
    AX200 = 0xC504
    USRP = 0xC505
    Other = 0xC5FF


BROADCOM = (Chip.BCM4339, Chip.BCM4358, Chip.BCM43455c0, Chip.BCM4366c0)


def is_broadcom(chip: NDArray[np.uint16]) -> NDArray[np.bool_]:
    """Early firmware fills the field with anything, so all numbers but ours count."""
    return np.asarray(chip >> 8 != Chip.Other >> 8)


def chip_name(number: int) -> str:
    try:
        return Chip(number).name
    except ValueError:
        return f"unknown ({number:#06x})"
