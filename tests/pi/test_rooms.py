import json
import socket

import pytest
from serial import Serial

from csi_sense.capture.files import read_csi
from csi_sense.capture.tally import Tally
from csi_sense.config.file import EXAMPLE, read_values
from csi_sense.config.keys import load_config
from csi_sense.demo.stage import free_port
from csi_sense.doctor.findings import walk
from csi_sense.doctor.live import live_steps
from csi_sense.radio.host import Host
from csi_sense.setup.boards import usb_boards
from csi_sense.setup.links import proposal, trials
from pi.air import NEIGHBOUR, ROUTER
from pi.person import attend
from pi.standin import run
from support import namespaces
from support.processes import wait_for

QUICK = ("--seconds", 6, "--delay", 0)


@namespaces.in_own_namespaces
@pytest.mark.slow
def test_a_pi_gains_a_second_room_and_loses_its_first(request):
    pi, air, configure, service = map(request.getfixturevalue, ("pi", "air", "configure", "service"))
    config = configure(name="hall")
    config.write_text(f"# Mine.\n{config.read_text()}")
    first = load_config(config).room()
    air.senders, air.walk_reaches = {ROUTER: ("44/80", 50), NEIGHBOUR: ("44/80", 40)}, [NEIGHBOUR]
    run("csi-sense", "radio", "arm")
    service()

    code, said = attend("room", "add", "den", *QUICK, answers=["7", "1", ""], walk=air.act)
    assert code == 0, said
    for line in (
        "did not notice (in hall)",
        "noticed, at",
        "not one of the numbers",
        "the only link of hall",
    ):
        assert line in said
    assert (pi.state["filter"], pi.state["active"]) == ([ROUTER], ["csi-sensed.service"])
    assert config.read_text().startswith("# Mine.\n")
    rooms = [json.loads(line) for line in run("csi-sense", "room", "list", "--json").stdout.splitlines()]
    assert [(room["name"], room["links"][0]["link"], room["folder"]) for room in rooms] == [
        ("hall", "pi/3c:a6:2f:01:02:03", str(first.folder)),
        ("den", "pi/00:11:22:33:44:55", str(first.folder / "rooms/den")),
    ]
    assert "the config has hall, den" in run("csi-sense", "doctor").stdout
    run("csi-sense", "radio", "arm")
    assert pi.state["filter"] == [ROUTER, NEIGHBOUR]

    assert run("csi-sense", "room", "remove", "HALL").returncode == 0
    assert load_config(config).room().folder == first.folder / "rooms/den"
    assert "the only room" in run("csi-sense", "room", "remove", "den").stderr


def test_a_walk_that_no_link_notices_changes_nothing(tmp_path, new_board):
    board, config = new_board(), tmp_path / "new.yaml"
    (garbled := new_board()).activity = b"\xf8\x80x\n"
    ports = ("--serial", board.device, "--serial", garbled.device)
    code, said = attend("room", "add", "den", *ports, "--config", config, "--yes", *QUICK)
    assert "baud rate" in said
    assert (code, config.exists()) == (1, False)
    assert "no free link noticed the walk" in said
    assert "from 9600" in attend("room", "add", "den", *ports, "--config", config, "--baud", 0)[1]


@namespaces.in_own_namespaces
@pytest.mark.slow
def test_boards_alone_from_install_to_the_walk_test(request):
    pi, new_board, tmp_path = map(request.getfixturevalue, ("stock_pi", "new_board", "tmp_path"))
    pi.become("Raspberry Pi Zero 2 W", "BCM43430/1")
    config = pi.write("/etc/csi-sense/config.yaml", f"{EXAMPLE.read_text()}state_dir: {tmp_path}/state\n")
    request.getfixturevalue("monkeypatch").setenv("CSI_SENSE_CONFIG", str(config))
    boards = {"hall": new_board(), "attic": new_board(port=5005)}
    port = boards["hall"].plug_into(pi, 2)
    visits = iter(["hall"] * 2 + ["attic"] * 2 + ["hall"] * 2)

    def walk(activity):
        boards[next(visits)].activity = activity

    answers = ["y", "hall", "none", "", "y", "attic", "", "n", "n", "n", "y", "n"]
    on = {"Saved": request.getfixturevalue("start_daemon_of_config")}
    code, said = attend("setup", "--walk-seconds", 6, "--delay", 0, answers=answers, walk=walk, on=on)
    assert code == 0, said
    assert "hall saw the walk" in said
    assert read_values(config)["receivers"] == {
        "usb": {"serial": str(port)},
        "udp": {"listen": "0.0.0.0:5005", "from": "127.0.0.1"},
    }
    assert read_values(config)["rooms"] == {"hall": {"links": ["usb"]}, "attic": {"links": ["udp"]}}
    for unit in (("radio", "arm", "--if-configured"), ("radio", "watch", "--if-configured")):
        assert run("csi-sense", *unit).returncode == 0
    assert all(change.startswith("systemctl") for change in pi.changes())

    assert "went with it: usb" in run("csi-sense", "room", "remove", "hall").stderr
    assert list(read_values(config)["receivers"]) == ["udp"]


def test_a_port_that_another_program_has_open_is_left_alone(stock_pi, new_board):
    free, zigbee = new_board(), new_board()
    port = free.plug_into(stock_pi, 1)
    for socket_number, board in ((2, free), (3, zigbee)):  # Newer systems list a port twice.
        board.plug_into(stock_pi, socket_number)
    with Serial(zigbee.device):
        assert list(usb_boards(Host(), [])) == [{"serial": str(port)}]


def test_doctor_names_the_room_and_the_fault_of_each_kind_of_board(
    stock_pi, new_board, start_daemon_of_config, tmp_path, monkeypatch
):
    udp_port = free_port(socket.SOCK_DGRAM)
    usb, udp = new_board(), new_board(udp_port)
    port = usb.plug_into(stock_pi, 1)
    (path := tmp_path / "config.yaml").write_text(
        f"state_dir: {tmp_path}/state\n"
        f"receivers:\n  usb: {{serial: '{port}'}}\n"
        f"  udp: {{listen: '127.0.0.1:{udp_port}', from: 127.0.0.2}}\n"
        "rooms: {hall: {links: usb}, attic: {links: udp}}"
    )
    monkeypatch.setenv("CSI_SENSE_CONFIG", str(path))
    start_daemon_of_config()

    def diagnosis(room, *parts):
        def last():
            return list(walk(live_steps(Host(), load_config(path), 1, room)))[-1].line()

        wait_for(lambda: all(part in line for line in [last()] for part in parts), last)

    diagnosis("hall", "note", "no broker")
    diagnosis(None, "BROKEN", f"UDP 127.0.0.1:{udp_port}", "another address")
    code, said = attend("room", "walk", "--room", "attic", *QUICK)
    assert (code, "attic could not have seen the walk" in said) == (1, True), said
    udp.activity = usb.activity = None
    diagnosis("hall", "[hall, usb]", "open but silent")
    usb.activity = b"\xf8\x80x\n"
    diagnosis("hall", "BROKEN", "baud rate")
    port.unlink()
    diagnosis("hall", "[usb]", "plug the board")


def test_a_real_walk_is_noticed_and_real_stillness_is_not(field):
    files = (field / f"formats/espectre_c6_{each}.npz" for each in ("still", "moving"))
    still, moving = (list(read_csi(file, Tally())) for file in files)
    found = trials({"in": still, "out": still}, 10, {"in": moving, "out": still}, 10, threshold=1)
    assert [trial.outcome.partition(",")[0] for trial in found] == ["noticed", "did not notice"]
    assert proposal(found, lambda trial: True) == found[:1]
