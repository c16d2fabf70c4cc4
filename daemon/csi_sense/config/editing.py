"""Changing some keys of a config file, and leaving its other lines and its comments as they are."""

import json
from collections.abc import Iterator, Mapping

import yaml

from csi_sense.config.file import EXAMPLE, parse_values, table_text
from csi_sense.config.receivers import Table
from csi_sense.errors import CsiSenseError

Changes = Mapping[str, str | Table | None]
"""None unsets a key."""
Pair = tuple[yaml.Node, yaml.Node]


def edited(content: bytes, changes: Changes) -> str | None:
    """None where the file's form, such as aliases or a section in braces, defeats an edit by lines."""
    before = parse_values(content)
    wanted = {key: value for key, value in {**before, **changes}.items() if value}
    try:
        text = content.decode("utf-8-sig").replace("\r\n", "\n").removesuffix("\n") + "\n"
        for key, value in changes.items():
            for section, name, line in _new_lines(key, before.get(key), value):
                text = _with_line(text, section, name, line)
        after = {key: value for key, value in parse_values(text.encode()).items() if value}
    except (UnicodeError, yaml.YAMLError, CsiSenseError):
        return None
    return text if after == wanted else None


def _new_lines(key: str, old: str | Table | None, new: str | Table | None) -> Iterator[tuple[str, str, str]]:
    """The section, the name in it, and its line, which is empty for a name that goes."""
    if isinstance(old, str) or isinstance(new, str):
        section, _, name = key.rpartition(".")
        yield section, name, f"{name}: {json.dumps(new, ensure_ascii=False)}" if new else ""
        return
    old, new = old or {}, new or {}
    for name in old.keys() - new.keys():
        yield key, name, ""
    for name, entry in new.items():
        if entry != old.get(name):
            yield key, name, table_text(key, {name: entry}).splitlines()[1].strip()


def _with_line(text: str, section: str, name: str, line: str) -> str:
    root = yaml.compose(text, yaml.SafeLoader)
    parent = _find(root, section)
    siblings = parent[1] if parent else None
    if found := _find(siblings if section else root, name):
        return _replaced(text, found[0].start_mark.index, _end_of(found[1]), line)
    if not line:
        return text
    if not section or parent:
        indent = " " * _column(siblings) if section else ""
        if (hint := _example_line(name, section)) and f"\n{hint}\n" in text:
            return text.replace(f"\n{hint}\n", f"\n{indent}{line}\n", 1)
        at = text.index("\n", _end_of(siblings)) + 1 if siblings else len(text)
        return f"{text[:at]}{indent}{line}\n{text[at:]}"
    return f"{text}\n{section}:\n  {line}\n"


def _find(node: yaml.Node | None, name: str) -> Pair | None:
    pairs: list[Pair] = node.value if isinstance(node, yaml.MappingNode) else []
    return next((pair for pair in pairs if pair[0].value.lower() == name.lower()), None)


def _column(section: yaml.Node | None) -> int:
    return int(section.start_mark.column) if isinstance(section, yaml.MappingNode) else 2


def _end_of(node: yaml.Node) -> int:
    """A block's own end mark lies past the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return int(node.end_mark.index)


def _replaced(text: str, start: int, end: int, line: str) -> str:
    if not line and text[end] == "\n":
        start, end = text.rfind("\n", 0, start) + 1, end + 1
    return text[:start] + line + text[end:]


def _example_line(name: str, section: str) -> str | None:
    """The comment that shows a key in the installed file. Its setting goes in that place."""
    start = f"  # {name}: " if section else f"# {name}: "
    return next((line for line in EXAMPLE.read_text("utf-8").splitlines() if line.startswith(start)), None)
