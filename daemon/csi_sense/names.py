"""What users type: labels, sensor names, hardware addresses and numbers."""

import re
import unicodedata

from csi_sense.errors import CsiSenseError

LONGEST_NAME = 64
# These have a meaning in MQTT topics or in paths.
FORBIDDEN = "/\\#+"
# Home Assistant reads these as no value at all.
RESERVED_LABELS = ("unknown", "unavailable", "none")


def parse_name(text: str) -> str:
    """A name that is safe as one level of a topic and as a folder."""
    name = unicodedata.normalize("NFC", " ".join(text.split()))
    if not 0 < len(name) <= LONGEST_NAME or len(name.encode(errors="replace")) > 200:
        raise CsiSenseError(f"a name needs 1 to {LONGEST_NAME} characters")
    if hidden := [character for character in name if not character.isprintable()]:
        raise CsiSenseError(f"{name!r} cannot be a name: it holds the invisible character {hidden[0]!a}")
    if name.startswith(".") or set(name) & set(FORBIDDEN):
        raise CsiSenseError(f"{name!r} cannot be a name: leave out {' '.join(FORBIDDEN)} and a leading dot")
    return name


def parse_label(text: str) -> str:
    """Labels are lower case, so that `Empty` and `empty` are one class."""
    label = parse_name(text.lower())
    if label in RESERVED_LABELS:
        raise CsiSenseError(f"{label!r} cannot be a label: it is what the sensor says when it cannot tell")
    return label


def parse_address(text: str) -> int:
    digits = re.sub("[-:. ]", "", text)
    if not re.fullmatch("[0-9a-fA-F]{12}", digits):
        raise CsiSenseError(f"{text!r} is not a hardware address such as 3c:a6:2f:01:02:03")
    return int(digits, 16)


def format_address(address: int) -> str:
    return address.to_bytes(6).hex(":")


def parse_number(text: str, lowest: float, highest: float) -> float:
    try:
        if lowest <= (number := float(text)) <= highest:
            return number
    except ValueError:
        pass
    raise CsiSenseError(f"{text[:40]!r} is not a number from {lowest:g} to {highest:g}")
