"""Keeps the broker's retained topics true: on each change, and all over again after an outage."""

from __future__ import annotations

import json
import logging
import random
import time
from collections.abc import Callable
from typing import Any, Protocol

import msgspec

from csi_sense.config.keys import Mqtt
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.client import RoomRequest
from csi_sense.ipc.history import VERDICTS, MarkLatest, Verdict
from csi_sense.ipc.status import Status
from csi_sense.mqtt.connection import Connection
from csi_sense.mqtt.controls import LONGEST_STATE, Controls
from csi_sense.mqtt.discovery import discovery_message
from csi_sense.mqtt.explanations import LAST_MOVEMENT, REASON, Explanations
from csi_sense.mqtt.topics import OFFLINE, ONLINE, base_topic, sensed
from csi_sense.pipeline.decisions import UNKNOWN, Decision

log = logging.getLogger(__name__)

HEALTH_S = 3.0
CATCH_UP_S = 2.0
NUMBERS_S = 300.0
"""Home Assistant stores every change, so it gets the fast-changing numbers only this often."""


class Served(Protocol):
    """The room that is published."""

    def status(self) -> Status: ...

    def answer(self, request: RoomRequest) -> object: ...


class Publisher:
    """One room's. Each has its own connection, because a connection has only one will."""

    def __init__(
        self, settings: Mqtt, name: str, device_id: str, room: Served, wake: Callable[[], object]
    ) -> None:
        self._name, self._base, self._device_id = name, base_topic(name), device_id
        self._room, self._controls = room, Controls(room.answer)
        prefix = settings.discovery_prefix
        self._birth_topic = f"{prefix}/status"
        self._discovery_topic = f"{prefix}/device/{device_id}/config" if settings.discovery else None
        subscriptions = [self._birth_topic, f"{self._base}/set/+"] if settings.discovery else []
        self.connection = Connection(settings, device_id, wake, subscriptions)
        self._retained: dict[str, str] = {}
        self._sensed = sensed(False, None)
        self._explanations = Explanations()
        self._announced: list[str] | None = None
        self._diagnostics: dict[str, Any] = {}
        self._numbers: dict[str, Any] = {}
        self._connections, self._problem = 0, self.connection.problem
        self._health_due = self._numbers_due = 0.0
        self._repeat_due = float("inf")
        self.connection.start(will=(f"{self._base}/availability", OFFLINE))

    @property
    def retained_topics(self) -> list[str]:
        leaves = [*self._sensed, REASON, LAST_MOVEMENT, "availability"]
        if not self._discovery_topic:
            return [f"{self._base}/{leaf}" for leaf in leaves]
        return [
            self._discovery_topic,
            *(f"{self._base}/{leaf}" for leaf in (*leaves, "controls", "diagnostics")),
        ]

    def report(self, signal: bool, decision: Decision | None) -> None:
        # First, so that an automation which motion starts finds the reason for it.
        if decision and self._explanations.note(decision):
            self._retain_explanations()
        if (states := sensed(signal, decision)) != self._sensed:
            self._sensed = states
            self._retain_sensed()
            self._send_state(decision)

    def forget_last_movement(self) -> None:
        self._explanations.forget_last_movement()
        self._retain_explanations()

    def attend(self, changed: bool) -> None:
        """Do what is due. `changed` says that labels, settings or a calibration's phase may be new."""
        now, connection = time.monotonic(), self.connection
        if connection.problem != self._problem:
            self._problem = connection.problem
            if self._problem:
                log.warning("Not publishing: %s", self._problem)
        for _ in range(len(connection.inbox)):
            self._obey(*connection.inbox.popleft())
            changed = True
        fresh = connection.connections != self._connections
        if fresh:
            self._connections = connection.connections
            log.info("Connected to the broker %s", connection.broker)
        if fresh or now >= self._repeat_due:
            self._say_everything()
        elif connection.connected and (changed or now >= self._health_due):
            self._refresh()

    def close(self) -> None:
        self.report(False, None)
        self.connection.close()

    def _obey(self, topic: str, text: str) -> None:
        key = topic.rpartition("/")[2]
        if key in VERDICTS:
            if text == "PRESS":
                self._mark(VERDICTS[key])
        elif topic != self._birth_topic:
            self._controls.obey(key, text, self._room.status())
        elif text == ONLINE:
            # Home Assistant has restarted, and every device it knows is about to answer.
            self._repeat_due = min(self._repeat_due, time.monotonic() + random.uniform(0.2, CATCH_UP_S))

    def _mark(self, verdict: Verdict) -> None:
        try:
            outcome = self._room.answer(MarkLatest(verdict))
        except CsiSenseError as error:
            outcome = f"Refused: {error}"
        self.connection.publish(f"{self._base}/marked/{verdict}", json.dumps({"outcome": outcome}))

    def _say_everything(self) -> None:
        self._retained.clear()
        self._announced, self._repeat_due, self._health_due = None, float("inf"), 0.0
        self._refresh()
        self._retain_explanations()
        self._retain_sensed()
        self._retain(f"{self._base}/availability", ONLINE)

    def _refresh(self) -> None:
        status = self._room.status()
        if self._discovery_topic:
            if status.labels != self._announced:
                self._announce(self._discovery_topic, status.version, status.labels)
            self._retain(f"{self._base}/controls", json.dumps(self._controls.state(status)))
            self._retain(f"{self._base}/diagnostics", json.dumps(self._slow_diagnostics(status)))
        if time.monotonic() >= self._health_due:
            self._health_due = time.monotonic() + HEALTH_S
            self.connection.publish(f"{self._base}/health", json.dumps(msgspec.to_builtins(status.health)))
            self._send_state(status.decision)

    def _announce(self, topic: str, version: str, labels: list[str]) -> None:
        """Home Assistant fails on a label that has gone, and ignores a new one until it has caught up."""
        if self._announced:
            self._repeat_due = time.monotonic() + CATCH_UP_S
        if self._sensed["activity"] not in (*labels, UNKNOWN):
            self._sensed["activity"] = UNKNOWN
            self._retain_sensed()
        self._announced = labels
        self._retain(topic, json.dumps(discovery_message(self._name, self._device_id, version, labels)))

    def _slow_diagnostics(self, status: Status) -> dict[str, Any]:
        health, link = status.health, status.health.link
        diagnostics = {
            "link": f"{link.sender} ({link.band})" if link and status.signal else None,
            "calibration": health.calibration.state,
            "problem": "; ".join(health.problems)[:LONGEST_STATE] or "OK",
        }
        if diagnostics != self._diagnostics or time.monotonic() >= self._numbers_due:
            self._diagnostics, self._numbers_due = diagnostics, time.monotonic() + NUMBERS_S
            fit = health.calibration.fit
            self._numbers = {
                "packet_rate": round(health.packet_rate),
                "calibration_fit": None if fit is None else round(100 * fit),
            }
        return {**diagnostics, **self._numbers}

    def _send_state(self, decision: Decision | None) -> None:
        if decision:
            self.connection.publish(f"{self._base}/state", json.dumps(decision.as_dict()))

    def _retain_explanations(self) -> None:
        for leaf, payload in self._explanations.states.items():
            self._retain(f"{self._base}/{leaf}", payload)

    def _retain_sensed(self) -> None:
        for leaf, payload in self._sensed.items():
            self._retain(f"{self._base}/{leaf}", payload)

    def _retain(self, topic: str, payload: str) -> None:
        if self._retained.get(topic) != payload:
            self._retained[topic] = payload
            self.connection.publish(topic, payload, retain=True)
