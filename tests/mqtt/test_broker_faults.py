import socket
import ssl
import subprocess

import pytest

from csi_sense.config.keys import Config
from csi_sense.demo.stage import free_port
from csi_sense.errors import CsiSenseError
from csi_sense.mqtt.connection import check_broker
from support.brokers import USER
from support.daemons import TOPICS


def mqtt(**values):
    return Config().with_values({f"mqtt.{key}": value for key, value in values.items()}).mqtt


def motion_is(wanted):
    return lambda status: (status["decision"] or {}).get("motion") is wanted


def test_the_newest_state_wins_after_an_absent_a_restarted_and_a_frozen_broker(start_daemon, broker):
    broker.stop()
    daemon = start_daemon(broker, settings={"mqtt.keepalive_s": 2})
    daemon.act("walking")
    daemon.wait(
        lambda status: motion_is(True)(status) and "cannot be reached" in str(status["mqtt"]["problem"])
    )
    broker.start().watch().wait(f"{TOPICS}/motion", "ON")

    broker.stop()
    daemon.act("empty", speed=10)
    daemon.wait(motion_is(False))
    heard = broker.start().watch()
    heard.wait(f"{TOPICS}/availability", "online")
    heard.wait(f"{TOPICS}/motion")
    assert heard.payloads(f"{TOPICS}/motion") == ["OFF"]

    broker.freeze()
    daemon.act("walking")
    daemon.wait(lambda status: motion_is(True)(status) and not status["mqtt"]["connected"])
    broker.thaw()
    daemon.wait(lambda status: status["mqtt"]["connected"])
    newcomer = broker.watch()
    for leaf, payload in {"availability": "online", "signal": "online", "motion": "ON"}.items():
        newcomer.wait(f"{TOPICS}/{leaf}", payload)


def test_a_refused_password_is_explained_never_shown_and_tried_again(start_daemon, start_broker, tmp_path):
    broker = start_broker(password="the old one")
    (tmp_path / "password").write_text("pässword 1\r\n", encoding="utf-8-sig")
    daemon = start_daemon(
        broker, settings={"mqtt.username": USER, "mqtt.password_file": tmp_path / "password"}
    )
    daemon.act("walking")
    status = daemon.wait(lambda status: status["signal"] and status["mqtt"]["problem"])
    assert "check mqtt.username and the password" in status["mqtt"]["problem"]

    broker.stop()
    broker.password = "pässword 1"
    broker.start().watch().wait(f"{TOPICS}/motion", "ON")
    assert "ssword 1" not in daemon.log + str(daemon.status())


def test_tls_checks_the_brokers_certificate_and_shows_ours(start_daemon, start_broker, tmp_path):
    cert, key, port = tmp_path / "cert.pem", tmp_path / "key.pem", free_port()
    openssl = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*openssl.split(), "-keyout", key, "-out", cert], check=True, capture_output=True)
    listener = (
        f"listener {port} 127.0.0.1\ncafile {cert}\ncertfile {cert}\nkeyfile {key}\nrequire_certificate true"
    )
    broker, url = start_broker(settings=listener), f"mqtts://127.0.0.1:{port}"

    with pytest.raises(CsiSenseError, match="certificate that is not trusted"):
        check_broker(mqtt(broker=url))
    with pytest.raises(CsiSenseError, match="must begin with mqtts"):
        check_broker(mqtt(broker=broker.url, ca_file=cert))
    with pytest.raises(CsiSenseError, match=r"mqtt\.ca_file"):
        check_broker(mqtt(broker=url, ca_file=key))
    with pytest.raises(CsiSenseError, match="the broker"):
        check_broker(mqtt(broker=url, ca_file=cert))
    start_daemon(
        settings={"mqtt.broker": url, "mqtt.ca_file": cert, "mqtt.cert_file": cert, "mqtt.key_file": key}
    )
    broker.watch().wait(f"{TOPICS}/availability", "online")


def test_a_home_made_authority_works_under_python_3_13s_strict_checks(start_broker, tmp_path, monkeypatch):
    def openssl(words):
        subprocess.run(["openssl", *words.split()], cwd=tmp_path, check=True, capture_output=True)

    def strict_context(default=ssl.create_default_context, **options):
        context = default(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict_context)
    for authority in ("ca", "stranger"):
        openssl(f"req -x509 -newkey ed25519 -nodes -subj /CN=ca -keyout {authority}.key -out {authority}.pem")
    openssl("req -newkey ed25519 -nodes -subj /CN=localhost -keyout key.pem -out request.pem")
    openssl("x509 -req -in request.pem -CA ca.pem -CAkey ca.key -CAcreateserial -out cert.pem")
    port, ours = free_port(), tmp_path / "ca.pem"
    start_broker(
        settings=f"listener {port} 127.0.0.1\ncertfile {tmp_path}/cert.pem\nkeyfile {tmp_path}/key.pem"
    )

    check_broker(mqtt(broker=f"mqtts://localhost:{port}", ca_file=ours))
    with pytest.raises(CsiSenseError, match=r"not trusted.*see mqtt\.ca_file"):
        check_broker(mqtt(broker=f"mqtts://localhost:{port}", ca_file=tmp_path / "stranger.pem"))
    with pytest.raises(CsiSenseError, match="a name that the certificate has"):
        check_broker(mqtt(broker=f"mqtts://127.0.0.1:{port}", ca_file=ours))


def test_a_port_that_speaks_something_else_is_reported_and_tried_again(start_daemon):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(45)
        daemon = start_daemon(settings={"mqtt.broker": f"127.0.0.1:{server.getsockname()[1]}"})
        # The second is a PUBLISH too short to hold a topic, which paho does not expect.
        for reply in (b"HTTP/1.1 400 Bad Request\r\n\r\n", b"\x30\x01\x00", b""):
            with server.accept()[0] as line:
                line.recv(999)
                line.sendall(reply)
    assert not daemon.wait(lambda status: status["mqtt"]["problem"])["mqtt"]["connected"]
