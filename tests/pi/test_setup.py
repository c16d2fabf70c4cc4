import pytest

from csi_sense.config.file import read_values
from csi_sense.radio.host import Host
from csi_sense.setup.broker import keep_login
from csi_sense.setup.draft import Draft
from pi.air import NEIGHBOUR, ROUTER
from pi.person import attend
from pi.standin import run
from support import namespaces

PASSWORD = "pässword: #1 "
SCRIPT = ["setup", "--no-input", "--channel", "44"]


def test_a_person_gets_another_try_and_ends_with_a_working_sensor(
    start_broker_first, pi, air, configure, service
):
    broker, started = start_broker_first, []
    config = configure(sensing__sender=None, radio__channel="6/20", sensing__sensitivity="0.4")
    config.write_text(before := f"# Mine.\n{config.read_text()}")
    pi.set(country="00", enabled=["csi-sense-dashboard.service"])
    login = [broker.url, "sensor"]
    answers = ["a/b", "Hall", *login, "wrong", *login, PASSWORD, "UK", "gb", "192.168.1.1", "none", "7", ""]
    answers += ["n", "y", "y", "y"]
    code, said = attend(
        *("setup", "--channel", "44", "--seconds", 8, "--delay", 0, "--walk-seconds", 6),
        answers=answers,
        walk=air.act,
        on={"Saved /": lambda: started or started.append(service())},
    )
    assert code == 0, said
    for complaint in ("cannot be a name", "password", "take UK", "not a hardware address", "is the router"):
        assert complaint in said
    assert "looks like your router" in said
    assert "ok       mqtt         connected" in said
    assert "Hall saw the walk at" in said
    assert "csi-sense-dashboard.service" in pi.state["active"]
    assert (pi.state["country"], config.read_text()[:8]) == ("GB", "# Mine.\n")

    values = read_values(config)
    saved = [values[key] for key in ("name", "sensing.sender", "radio.channel", "sensing.sensitivity")]
    assert saved == ["Hall", "3c:a6:2f:01:02:03", "44/80", "0.4"]
    assert values["dashboard.listen"] == "0.0.0.0:8550"
    assert list(started[0].status().profile.seconds) == ["empty"]
    assert config.with_suffix(".yaml.bak").read_text() == before
    secret = config.with_name("mqtt-password")
    assert (secret.read_text(), secret.stat().st_mode & 0o777) == (PASSWORD, 0o600)
    assert PASSWORD.strip() not in said + config.read_text()


@pytest.fixture
def start_broker_first(start_broker):
    """Before the stand-ins replace the PATH."""
    return start_broker(password=PASSWORD)


def test_a_script_gets_no_guessed_router_and_the_service_goes_on_as_it_was(pi, configure):
    configure(sensing__sender=None)
    pi.set(active=["csi-sensed.service"])
    before = pi.files()
    done = run("csi-sense", *SCRIPT)
    assert done.returncode == 1
    assert "with --router ADDRESS" in done.stderr.splitlines()[-1]
    assert (pi.files(), pi.state["active"]) == (before, ["csi-sensed.service"])


@pytest.mark.slow
def test_flags_answer_and_a_failed_calibration_still_ends_with_doctor(pi, air, configure, service):
    config = configure(sensing__sender=None)
    flags = ["--name", "den", "--broker", "none", "--router", "3C-A6-2F-01-02-03", "--delay", 0]
    code, said = attend(*SCRIPT, *flags, on={"Saved /": lambda: (air.senders.clear(), service())})
    assert (code, read_values(config)["name"]) == (1, "den")
    assert "Not calibrated" in said
    assert said.splitlines()[-1].split()[:2] == ["BROKEN", "packets"]


def test_a_router_that_is_silent_without_traffic_is_found_and_a_missed_walk_says_what_to_move(
    may_ping, pi, air, configure, service
):
    config = configure(sensing__sender=None, radio__channel="1/20")
    air.senders = {ROUTER: ("6/20", 0), NEIGHBOUR: ("6/20", 10)}
    flags = ["--channel", "6/20", "--router", "3c:a6:2f:01:02:03", "--traffic-target", "127.0.0.1"]
    flags += ["--no-calibrate", "--walk", "--walk-seconds", 5, "--delay", 0]

    def start():
        air.senders[ROUTER] = ("6/20", 100)  # As the traffic unit would see to.
        service()

    code, said = attend(*SCRIPT[:2], *flags, on={"Saved /": start})
    assert (code, read_values(config)["radio.channel"]) == (1, "6/20"), said
    assert "missed the walk" in said
    assert "move the receiver" in said


@pytest.mark.slow
@namespaces.in_own_namespaces
def test_broadcasts_are_offered_when_the_pinged_device_cannot_be_decoded(request):
    air, _, configure = map(request.getfixturevalue, ("air", "cable", "configure"))
    config, air.carries_pings = configure(), False
    answers = ["", "", "127.0.0.1", "", "", "n"]
    flags = ["--channel", 44, "--no-calibrate", "--no-walk"]
    code, said = attend("setup", *flags, answers=answers, on={"Saved /": request.getfixturevalue("service")})
    assert (code, read_values(config)["traffic.target"]) == (0, "broadcast"), said
    assert "1.4% at 5 GHz and 9.0% at 2.4 GHz" in said


def test_a_certificate_authority_is_copied_to_where_the_service_can_read_it(pi):
    config, authority = pi.write("/etc/csi-sense/config.yaml", ""), pi.write("/home/pi/ca.pem", "PEM")
    draft = Draft(Host())
    draft.change({"mqtt.ca_file": str(authority)})
    keep_login(draft, None)
    draft.save()
    assert read_values(config)["mqtt.ca_file"] == str(config.with_name("ca.pem"))
    assert config.with_name("ca.pem").read_text() == "PEM"


def test_stock_firmware_stops_it_before_any_question(stock_pi):
    assert "make install" in run("csi-sense", "setup").stderr
    stock_pi.write("/etc/csi-sense/config.yaml", "")
    done = run("csi-sense", *SCRIPT[:2])
    assert (done.stderr.count("\n"), stock_pi.changes()) == (1, [])
    assert "stock firmware" in done.stderr
