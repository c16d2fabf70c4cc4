// Polls the dashboard process. Unlike a stream, polling needs no care when a phone sleeps or roams.

import { showTeaching } from "./calibration.js";
import { $, colour, fill, make, percent, request, tell } from "./shared.js";
import { showTimeline } from "./timeline.js";
import { scrollWaterfall } from "./waterfall.js";

const POLL_MS = 250;
const CALIBRATION = { none: "none", fits: "fits", aged: "the room has changed", other_link: "made on another link" };
let rowsSeen = 0;

function chip(id, state, yes, no) {
  $(id).textContent = state == null ? `${id} unknown` : state ? yes : no;
  $(id).classList.toggle("on", Boolean(state));
}

function showNow(status) {
  const decision = status?.decision;
  tell("activity", decision?.activity ?? "unknown");
  chip("signal", status?.signal, "live", "no signal");
  $("waterfall").classList.toggle("stale", !status?.signal);
  chip("motion", decision?.motion, "motion", "no motion");
  chip("presence", decision?.presence, "occupied", "clear");
  const scores = (status?.labels ?? []).map((label) => [label, percent(decision?.scores[label] ?? 0)]);
  fill("scores", scores, () =>
    scores.flatMap(([label, width]) => [
      make("span", {}, label),
      make("div", { className: "track" }, make("div", { style: { width, background: colour(label) } })),
      make("output", { ariaLive: "off" }, width),
    ]),
  );
}

function healthFields({ health, mqtt, sensing }) {
  const { link, calibration } = health;
  return {
    Sender: link ? `${link.sender}${sensing.sender ? "" : " (not pinned)"}` : "none",
    Band: link?.band ?? "none",
    Packets: `${Math.round(health.packet_rate)} a second`,
    Dropped: `${health.frames_dropped.toLocaleString()} of ${health.frames_received.toLocaleString()}`,
    Calibration: CALIBRATION[calibration.state] + (calibration.fit == null ? "" : ` (${percent(calibration.fit)})`),
    MQTT: mqtt.connected ? "connected" : mqtt.broker ? (mqtt.problem ?? "connecting") : "no broker set",
  };
}

function show({ status = null, problem }) {
  const silence = status && !status.signal && `No usable packets (${status.health.blind.explained}). Run csi-sense doctor on the Pi.`;
  tell("problem", problem || silence || "");
  $("problem").hidden = !$("problem").textContent;
  showNow(status);
  fill("health", status ? healthFields(status) : {}, (fields) =>
    Object.entries(fields).flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]),
  );
  if (status) tell("name", status.name);
}

async function fetchLive() {
  try {
    const response = await request(`live?rows=${rowsSeen}`);
    return response.ok ? await response.json() : { problem: await response.text() };
  } catch {
    return { problem: "The dashboard does not answer. Is csi-sense dashboard still running?" };
  }
}

async function poll() {
  const live = await fetchLive();
  show(live);
  if (live.status) showTeaching(live.status, live.teaching);
  if (!live.waterfall) return;
  rowsSeen = live.waterfall.count;
  scrollWaterfall(live.waterfall);
  showTimeline(live.timeline, live.timeline_s);
}

for (;;) {
  if (!document.hidden) await poll().catch(reportError);
  await new Promise((resume) => setTimeout(resume, POLL_MS));
}
