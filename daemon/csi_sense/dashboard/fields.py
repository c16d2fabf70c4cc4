"""What the page sends with a request."""

from collections.abc import Mapping
from typing import Any

from csi_sense.errors import explained
from csi_sense.names import parse_number

Fields = Mapping[str, Any]


def number(fields: Fields, key: str) -> float:
    with explained(key):
        return parse_number(str(fields.get(key)), 0, 1e12)
