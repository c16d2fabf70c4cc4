"""The YAML form of the settings."""

from __future__ import annotations

import difflib
import json
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from csi_sense.config.keys import PARSERS, TABLES
from csi_sense.config.receivers import Entry, Table
from csi_sense.config.values import parse_path
from csi_sense.errors import CsiSenseError, explained

EXAMPLE = Path(__file__).with_name("config.example.yaml")
LARGEST_BYTES = 2**16
MOST_ITEMS = 64
"""Past every limit, so that aliases cannot blow a small file up before it is refused."""
FLOW: dict[str, Any] = {"default_flow_style": True, "allow_unicode": True, "sort_keys": False, "width": 2**16}
SECTIONS = {key.partition(".")[0] for key in PARSERS if "." in key}


Values = dict[str, str | Table]


def read_values(path: Path) -> Values:
    """The keys that a file sets, such as `mqtt.broker`, with their text."""
    with explained(f"{path}"), path.open("rb") as file:
        return anchored(parse_values(file.read(LARGEST_BYTES + 1)), path)


def anchored(values: Values, path: Path) -> Values:
    """Paths start at the folder of the config file."""
    values = dict(values)
    for key, text in values.items():
        if not isinstance(text, str):
            continue
        is_path = PARSERS[key] is parse_path or (key == "model" and text.endswith(".tflite"))
        if is_path and not text.startswith("~"):
            values[key] = str(path.absolute().parent / text)
    return values


def parse_values(content: bytes) -> Values:
    if len(content) > LARGEST_BYTES:
        raise CsiSenseError(f"a config file may be {LARGEST_BYTES // 1024} kB at most")
    try:
        # Values stay text: YAML would read 10:20:30:40:50:00 as a number, and a room called "no" as false.
        root = yaml.compose(content, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = "; replace the no-break spaces with plain ones" if "\xa0".encode() in content else ""
        raise CsiSenseError(f"line {line}: not valid YAML: {error.problem}{hint}") from error
    except yaml.YAMLError as error:
        raise CsiSenseError("not plain text; save it as UTF-8") from error
    except (RecursionError, ValueError, OverflowError) as error:
        raise CsiSenseError("not valid YAML: nested too deeply, or a bad escape") from error
    values: Values = {}
    for key, node in _entries(root, ""):
        if key in values:
            raise _at(node, f"{key} is set twice")
        if not _is_blank(node):
            values[key] = _table(node, key) if key in TABLES else _text(node, key)
    return values


def _text(node: yaml.Node, key: str) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise _at(node, f"{key} takes a single value")
    return str(node.value).strip()


def _pairs(node: yaml.Node | None, section: str) -> Iterator[tuple[yaml.ScalarNode, yaml.Node]]:
    if node is None or _is_blank(node):
        return
    if not isinstance(node, yaml.MappingNode):
        raise _at(node, f"expected `key: value` lines{section and f' under {section}'}")
    for name, value in node.value:
        if not isinstance(name, yaml.ScalarNode):
            raise _at(name, "expected the name of a key")
        yield name, value


def _table(node: yaml.Node, section: str) -> Table:
    table: dict[str, Entry] = {}
    for name, fields in islice(_pairs(node, section), MOST_ITEMS):
        if name.value in table:
            raise _at(name, f"{section}.{name.value[:80]} is set twice")
        table[name.value] = _entry(fields, f"{section}.{name.value[:80]}")
    return table


def _entry(node: yaml.Node, section: str) -> Entry:
    entry: dict[str, str | list[str]] = {}
    for name, value in islice(_pairs(node, section), MOST_ITEMS):
        key = name.value.lower()
        if key in entry:
            raise _at(name, f"{section}.{key[:80]} is set twice")
        if isinstance(value, yaml.SequenceNode):
            entry[key] = [_text(item, f"each of {section}.{key[:80]}") for item in value.value[:MOST_ITEMS]]
        elif not _is_blank(value):
            entry[key] = _text(value, f"{section}.{key[:80]}")
    return entry


def _entries(node: yaml.Node | None, section: str) -> Iterator[tuple[str, yaml.Node]]:
    for name, value in _pairs(node, section[:-1]):
        key = section + name.value.lower()
        if key in SECTIONS:
            yield from _entries(value, f"{key}.")
        elif key in PARSERS or key in TABLES:
            yield key, value
        else:
            misplaced = [known for known in PARSERS if known.rpartition(".")[2] == name.value.lower()]
            close = misplaced or difflib.get_close_matches(key[:80], [*PARSERS, *SECTIONS, *TABLES], n=1)
            raise _at(name, f"unknown key {key[:80]!r}" + (f"; did you mean {close[0]}?" if close else ""))


def _is_blank(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and (node.tag.endswith(":null") or not node.value.strip())


def _at(node: yaml.Node, problem: str) -> CsiSenseError:
    return CsiSenseError(f"line {node.start_mark.line + 1}: {problem}")


def table_text(key: str, table: Table) -> str:
    """A line an entry."""
    entries = {name: yaml.safe_dump(dict(entry), **FLOW).strip() for name, entry in table.items()}
    lines = (f"  {yaml.safe_dump([name], **FLOW).strip()[1:-1]}: {text}" for name, text in entries.items())
    return "\n".join([f"{key}:", *lines, ""])


def config_text(values: Mapping[str, object]) -> str:
    """The commented example, with these keys set. None leaves a key at its default."""
    text = EXAMPLE.read_text(encoding="utf-8")
    for key, value in values.items():
        if isinstance(value, Mapping):
            text += f"\n{table_text(key, value)}" if value else ""
        elif value is not None:
            section, _, leaf = key.rpartition(".")
            section_at = text.index(f"\n{section}:") if section else 0
            line = re.compile(rf"^ *(# {leaf}: .*)$", re.MULTILINE).search(text, section_at)
            assert line, f"the example lacks {key}"
            quoted = json.dumps(str(value), ensure_ascii=False)
            text = f"{text[: line.start(1)]}{leaf}: {quoted}{text[line.end(1) :]}"
    return text
