import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csi_sense.config.editing import edited
from csi_sense.config.file import EXAMPLE, parse_values, read_values
from csi_sense.radio.host import Host
from csi_sense.setup.draft import Draft

OWN = """\
# Mine.
name: hall  # by the door
mqtt:
    # The NAS.
    broker: nas.local
receivers:
    pi: {interface: wlan0}  # on the shelf
rooms:
    hall:
        links:
            - pi
    # Upstairs comes later.

traffic:
"""
names = st.sampled_from(["hall", "no", "Küche 1", "a: b", "12", "it's"])
tables = st.dictionaries(names, st.fixed_dictionaries({"links": st.lists(names, min_size=1, max_size=2)}))
scalars = st.sampled_from(
    ["name", "interface", "mqtt.broker", "mqtt.username", "traffic.target", "radio.channel"]
)
changes = st.dictionaries(scalars, st.none() | names) | st.fixed_dictionaries({"rooms": tables})
FORMS = [OWN.encode(), OWN.replace("\n", "\r\n").encode("utf-8-sig"), OWN.strip().encode(), b""]


@settings(max_examples=60)
@given(st.sampled_from([*FORMS, EXAMPLE.read_bytes()]), st.lists(changes, max_size=3))
def test_any_changes_are_made_and_comments_stay(content, steps):
    wanted = parse_values(content)
    comments = [
        each for each in ("# Mine.", "# by the door", "# The NAS.", "# Upstairs") if each.encode() in content
    ]
    for step in steps:
        content, wanted = edited(content, step).encode(), {**wanted, **step}
        assert {k: v for k, v in parse_values(content).items() if v} == {k: v for k, v in wanted.items() if v}
    assert all(comment.encode() in content for comment in comments)


def test_a_new_room_is_one_new_line():
    rooms = parse_values(OWN.encode())["rooms"] | {"den": {"links": ["usb"]}}
    assert edited(OWN.encode(), {"rooms": rooms}) == OWN.replace("- pi\n", "- pi\n    den: {links: [usb]}\n")


@pytest.mark.parametrize("content", [b"{name: hall, mqtt: {broker: nas}}  # Mine.", OWN.encode("utf-16")])
def test_a_form_that_defeats_the_edit_loses_no_setting_and_says_where_the_comments_are(
    content, tmp_path, capsys
):
    (path := tmp_path / "config.yaml").write_bytes(content)
    path.chmod(0o600)
    before, draft = read_values(path), Draft(Host(), path)
    draft.change({"traffic.target": "broadcast"})
    draft.save()
    assert read_values(path) == before | {"traffic.target": "broadcast"}
    assert (path.with_suffix(".yaml.bak").read_bytes(), path.stat().st_mode & 0o777) == (content, 0o600)
    assert "config.yaml.bak" in capsys.readouterr().err
