// A verdict on each link, and the rest of the room's health.

import { fill, make, percent } from "./shared.js";

const CALIBRATION = {
  none: "none",
  unchecked: "not checked yet",
  fits: "fits",
  aged: "the room has changed",
  other_link: "made on another link",
};

function linksOf({ status, verdicts, problem }) {
  if (!status) return problem ? [{ name: "All links", grade: "bad", text: `unknown: ${problem}` }] : [];
  return status.health.links.map(({ receiver, link, packet_rate, movement }, place) => ({
    name: [receiver, link?.sender].filter(Boolean).join("/") || (status.sensing.sender ?? status.source),
    facts: link && [link.band, `${Math.round(packet_rate)} packets/s`, `movement ${movement?.toFixed(1) ?? "unknown"}`],
    ...verdicts[place],
  }));
}

function healthOf({ health, mqtt, sensing, model }) {
  const { state, fit } = health.calibration;
  return {
    Sender: sensing.sender ? `pinned to ${sensing.sender}` : "not pinned",
    Dropped: `${health.frames_dropped.toLocaleString()} of ${health.frames_received.toLocaleString()} packets`,
    Calibration: (CALIBRATION[state] ?? state) + (fit == null ? "" : ` (${percent(fit)})`),
    Model: model,
    MQTT: mqtt.connected ? "connected" : mqtt.broker ? (mqtt.problem ?? "connecting") : "no broker set",
  };
}

export function showLinks(live) {
  fill("links", linksOf(live), (links) =>
    links.map(({ name, facts, grade, text }) =>
      make(
        "li",
        {},
        make("strong", {}, name),
        make("span", { className: `verdict ${grade}` }, text),
        make("small", {}, facts?.join(" · ") ?? ""),
      ),
    ),
  );
  fill("health", live.status ? healthOf(live.status) : {}, (fields) =>
    Object.entries(fields).flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]),
  );
}
