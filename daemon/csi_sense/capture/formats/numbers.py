"""Reads lists of small whole numbers from text, several times faster than NumPy's own parsers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MOST_DIGITS = 4
_MARGIN = b" " * (MOST_DIGITS + 1)
_ZERO, _MINUS, _COMMA, _SPACE = b"0-, "


class Lists(NamedTuple):
    values: NDArray[np.int16]
    """Of all the lists, one after another."""
    start: NDArray[np.intp]
    length: NDArray[np.intp]
    sound: NDArray[np.bool_]
    """False for a list with anything but such numbers, commas and spaces."""


def parse_lists(texts: Sequence[bytes]) -> Lists:
    characters = np.frombuffer(b" ".join([_MARGIN, *texts, b""]), np.uint8)
    edges = np.cumsum([0, *map(len, texts)]) + np.arange(len(texts) + 1)

    def before(array: NDArray[np.generic], places: int) -> NDArray[np.uint8]:
        """What stands so many places before each character after the margin."""
        return array[len(_MARGIN) - places : len(array) - places - 1].view(np.uint8)

    digits = characters - np.uint8(_ZERO)
    is_digit, is_minus = digits < 10, characters == _MINUS
    # Each character is taken for the end of a number, and the true ends are picked afterwards.
    values = before(digits, 0).astype(np.int16)
    unbroken = before(is_digit, 0).copy()
    negative = unbroken & before(is_minus, 1)
    for place in range(1, MOST_DIGITS + 1):
        unbroken &= before(is_digit, place)
        if place == MOST_DIGITS or not unbroken.any():
            break
        values += (before(digits, place) * unbroken).astype(np.int16) * 10**place
        negative |= unbroken & before(is_minus, place + 1)
    values *= (1 - 2 * negative.view(np.int8)).astype(np.int16)
    ends = np.flatnonzero(is_digit[len(_MARGIN) : -1] > is_digit[len(_MARGIN) + 1 :])

    is_gap = (characters == _COMMA) | (characters == _SPACE)
    is_sign = before(is_minus, 0) & before(is_gap, 1) & is_digit[len(_MARGIN) + 1 :]
    wrong = unbroken | (before(is_digit, 0) | before(is_gap, 0) | is_sign) ^ 1
    faults = np.flatnonzero(wrong.view(bool)).searchsorted(edges)
    firsts = ends.searchsorted(edges)
    return Lists(values.take(ends), firsts[:-1], np.diff(firsts), np.diff(faults) == 0)
