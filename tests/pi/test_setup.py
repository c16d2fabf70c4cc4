from concurrent.futures import ThreadPoolExecutor

import pytest

from csi_sense.cli.setup import Setup
from csi_sense.config.file import read_values
from csi_sense.radio.host import Host
from pi.standin import run
from support.processes import wait_for

PASSWORD = "pässword: #1 "
SCRIPT = ["csi-sense", "setup", "--no-input", "--channel", "44"]


def test_a_person_gets_another_try_and_ends_with_a_working_sensor(start_broker_first, pi, configure, service):
    broker = start_broker_first
    config = configure(sensing__sender=None, radio__channel="6/20", sensing__sensitivity="0.4")
    before = config.read_text()
    login = [broker.url, "sensor"]
    answers = ["a/b", "Hall", *login, "wrong", *login, PASSWORD, "7", "", "192.168.1.1", "none", "y"]
    arguments = ["csi-sense", "setup", "--channel", "44", "--seconds", 8, "--delay", 0]
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, *arguments, input="\n".join(answers) + "\n")
        wait_for(lambda: pi.state["active"] or running.done(), "setup to start the service")
        client = service()
    done = running.result()
    assert done.returncode == 0, done.stdout + done.stderr
    for complaint in ("cannot be a name", "password", "not a hardware address", "is the router"):
        assert complaint in done.stderr
    assert "looks like your router" in done.stdout
    assert done.stdout.splitlines()[-1].split()[:3] == ["ok", "mqtt", "connected"]

    values = read_values(config)
    saved = [values[key] for key in ("name", "sensing.sender", "radio.channel", "sensing.sensitivity")]
    assert saved == ["Hall", "3c:a6:2f:01:02:03", "44/80", "0.4"]
    assert list(client.status().profile.seconds) == ["empty"]
    assert config.with_suffix(".yaml.bak").read_text() == before
    secret = config.with_name("mqtt-password")
    assert (secret.read_text(), secret.stat().st_mode & 0o777) == (PASSWORD, 0o600)
    assert PASSWORD.strip() not in done.stdout + done.stderr + config.read_text()


@pytest.fixture
def start_broker_first(start_broker):
    """Before the stand-ins replace the PATH."""
    return start_broker(password=PASSWORD)


def test_a_script_gets_no_guessed_router_and_the_service_goes_on_as_it_was(pi, configure):
    configure(sensing__sender=None)
    pi.set(active=["csi-sensed.service"])
    before = pi.files()
    done = run(*SCRIPT)
    assert done.returncode == 1
    assert "with --router ADDRESS" in done.stderr.splitlines()[-1]
    assert (pi.files(), pi.state["active"]) == (before, ["csi-sensed.service"])


def test_flags_answer_and_a_failed_calibration_still_ends_with_doctor(pi, air, configure, service):
    config = configure(sensing__sender=None)
    flags = ["--name", "den", "--broker", "none", "--router", "3C-A6-2F-01-02-03", "--delay", 0]
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, *SCRIPT, *flags)
        wait_for(lambda: pi.state["active"] or running.done(), "setup to start the service")
        air.senders = {}
        service()
    done = running.result()
    assert (done.returncode, read_values(config)["name"]) == (1, "den")
    assert "Not calibrated" in done.stderr
    assert done.stdout.splitlines()[-1].split()[:2] == ["BROKEN", "packets"]


def test_a_certificate_authority_is_copied_to_where_the_service_can_read_it(pi):
    config, authority = pi.write("/etc/csi-sense/config.yaml", ""), pi.write("/home/pi/ca.pem", "PEM")
    Setup(Host(), {"mqtt.ca_file": str(authority)}, asks=False).save()
    assert read_values(config)["mqtt.ca_file"] == str(config.with_name("ca.pem"))
    assert config.with_name("ca.pem").read_text() == "PEM"


def test_stock_firmware_stops_it_before_any_question(stock_pi):
    assert "make install" in run("csi-sense", "setup").stderr
    stock_pi.write("/etc/csi-sense/config.yaml", "")
    done = run("csi-sense", "setup")
    assert (done.stderr.count("\n"), stock_pi.changes()) == (1, [])
    assert "stock firmware" in done.stderr
