"""A connection to the broker that keeps trying and queues nothing."""

from __future__ import annotations

import os
import socket
import ssl
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from csi_sense.config.keys import Mqtt
from csi_sense.errors import CsiSenseError, explained

LONGEST_RETRY_S = 10
GOODBYE_S = 2.0
CHECK_S = 10.0
LARGEST_COMMAND_BYTES = 1024
BAD_LOGIN = ("Not authorized", "Bad user name or password")
CERTIFICATE_ADVICE = {
    9: "check this machine's clock",
    10: "renew it, or check this machine's clock",
    62: "mqtt.broker must use a name that the certificate has",
    64: "mqtt.broker must use a name that the certificate has",
}
"""By OpenSSL's code, where the authority is not at fault."""


class _Client(Client):
    def loop_forever(self, timeout: float = 1.0, retry_first_connection: bool = False) -> MQTTErrorCode:
        """paho's thread would end for good on bytes that are not MQTT."""
        while True:
            try:
                return super().loop_forever(timeout, retry_first_connection)
            except Exception:
                if self.on_connect_fail:
                    self.on_connect_fail(self, None)
                time.sleep(1)
                self.connect_async(self.host, self.port, self.keepalive)


class Connection:
    """Its thread only takes notes and calls `wake`; the owner reads `connections` and `inbox`."""

    def __init__(
        self,
        settings: Mqtt,
        client_id: str,
        wake: Callable[[], object],
        subscriptions: Sequence[str] = (),
        password: str | None = None,
    ) -> None:
        if settings.broker is None:
            raise CsiSenseError("no broker is set: give mqtt.broker")
        self.broker = settings.broker
        self.connected = False
        self.connections = 0
        self.problem: str | None = None
        self.inbox: deque[tuple[str, str]] = deque(maxlen=64)
        self._wake, self._subscriptions, self._refused = wake, subscriptions, False
        self._client = client = _Client(CallbackAPIVersion.VERSION2, client_id=client_id)
        _log_in(client, settings, password)
        if self.broker.tls:
            client.tls_set_context(_tls_context(settings))
        elif settings.ca_file or settings.cert_file:
            raise CsiSenseError("mqtt.broker: certificates are set, so the address must begin with mqtts://")
        client.on_connect, client.on_connect_fail = self._on_connect, self._on_connect_fail
        client.on_disconnect, client.on_message = self._on_disconnect, self._on_message
        client.on_socket_open = _send_at_once
        client.reconnect_delay_set(1, LONGEST_RETRY_S)
        client.connect_async(self.broker.host, self.broker.port, round(settings.keepalive_s))

    def start(self, will: tuple[str, str] | None = None) -> None:
        self._will = will
        if will:
            self._client.will_set(*will, qos=1, retain=True)
        self._client.loop_start()

    def publish(self, topic: str, payload: str, retain: bool = False) -> None:
        """At QoS 0, so that nothing old is sent after an outage. The owner says everything again instead."""
        if self.connected:
            self._client.publish(topic, payload, retain=retain)

    def close(self) -> None:
        """A broker discards the will of a client that leaves in good order, so it is published here."""
        self._client.on_disconnect = None
        if self.connected and self._will:
            with suppress(RuntimeError):
                self._client.publish(*self._will, qos=1, retain=True).wait_for_publish(GOODBYE_S)
        self._client.disconnect()

    def _on_connect(self, client: Client, _: Any, __: Any, reason: ReasonCode, ___: Any) -> None:
        self._refused = reason.is_failure
        if self._refused:
            advice = "; check mqtt.username and the password" if str(reason) in BAD_LOGIN else ""
            self._fail(f"refused the connection ({str(reason).lower()}){advice}")
            return
        for topic in self._subscriptions:
            client.subscribe(topic)
        self.connected, self.problem = True, None
        self.connections += 1
        self._wake()

    def _on_connect_fail(self, *_: Any) -> None:
        match sys.exception():
            case ssl.SSLCertVerificationError() as error:
                advice = CERTIFICATE_ADVICE.get(error.verify_code, "see mqtt.ca_file")
                self._fail(f"has a certificate that is not trusted ({error.verify_message}); {advice}")
            case ssl.SSLError() as error:
                self._fail(f"does not complete TLS ({error.reason})")
            case OSError() as error:
                self._fail(f"cannot be reached ({error.strerror or error})")
            case _:
                self._fail("does not speak MQTT")

    def _on_disconnect(self, _: Client, __: Any, ___: Any, reason: ReasonCode, ____: Any) -> None:
        if str(reason) == "Keep alive timeout":
            self._fail("does not answer")
        elif self.connected:
            self._fail("closed the connection")
        elif not self._refused:
            self._fail("hung up before the login; check the port, mqtt:// or mqtts://, and mqtt.cert_file")
        self._refused = False

    def _on_message(self, _: Client, __: Any, message: MQTTMessage) -> None:
        # A retained command would be obeyed again at every start.
        if not message.retain and len(message.payload) <= LARGEST_COMMAND_BYTES:
            self.inbox.append((message.topic, message.payload.decode(errors="replace")))
            self._wake()

    def _fail(self, cause: str) -> None:
        self.connected, self.problem = False, f"the broker {self.broker} {cause}"
        self._wake()


def _send_at_once(_: Client, __: Any, line: Any) -> None:
    """Or the second of two topics would wait 40 ms for the first one's acknowledgement."""
    line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _log_in(client: Client, settings: Mqtt, password: str | None) -> None:
    if password is None and settings.password_file:
        with explained(f"mqtt.password_file: {settings.password_file}"):
            try:
                password = settings.password_file.read_text(encoding="utf-8-sig").strip("\r\n")
            except UnicodeError:
                raise CsiSenseError("not plain text; save it as UTF-8") from None
    if settings.username:
        client.username_pw_set(settings.username, password)
    elif password:
        raise CsiSenseError("mqtt.username: a password needs a user name")


def _tls_context(settings: Mqtt) -> ssl.SSLContext:
    with explained(f"mqtt.ca_file: {settings.ca_file}"):
        context = ssl.create_default_context(cafile=settings.ca_file)
    # Python 3.13 refuses the authority that a plain `openssl req -x509` makes. Chain and name stay checked.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if settings.cert_file:
        with explained("mqtt.cert_file and mqtt.key_file"):
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    return context


def check_broker(settings: Mqtt, password: str | None = None) -> None:
    """Connect and log in once, or raise the cause. `password` takes the place of the password file."""
    answered = threading.Event()
    # Not the daemon's own id, which would throw the daemon off the broker.
    connection = Connection(
        settings, f"csi-sense-check-{os.urandom(3).hex()}", answered.set, password=password
    )
    connection.start()
    answered.wait(CHECK_S)
    connected, problem = connection.connected, connection.problem
    connection.close()
    if not connected:
        raise CsiSenseError(problem or f"the broker {connection.broker} does not answer")
