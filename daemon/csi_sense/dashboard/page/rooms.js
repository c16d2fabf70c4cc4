// Every room at a glance: its state now, and its last day.

import { bars } from "./chart.js";
import { DAY, MINUTE, duration, now } from "./clock.js";
import { $, ask, chosen, fill, make, shape } from "./shared.js";

const WIDTH = 240;
const lastMotion = new Map();
let cards = [];
let drawnAt = 0;

function card(name) {
  const parts = ["state", "detail"].map((className) => make("span", { className }));
  const strip = shape("svg", { viewBox: `0 0 ${WIDTH} 10`, preserveAspectRatio: "none", "aria-hidden": true });
  const onclick = () => {
    chosen.room = name;
    history.replaceState(null, "", `?room=${encodeURIComponent(name)}${location.hash}`);
  };
  const button = make("button", { onclick }, make("strong", {}, name), ...parts, strip);
  return { name, button, state: parts[0], detail: parts[1], strip };
}

async function drawStrips() {
  drawnAt = Date.now();
  const row = { start: now() - DAY, end: now() };
  const episodes = await ask(`strips?start=${row.start}&end=${row.end}`).catch(() => null);
  if (!episodes) return;
  for (const { name, strip } of cards) {
    const spans = episodes.filter(([room]) => room === name).map(([, kind, start, end]) => ({ kind, start, end }));
    const of = (kind) => spans.filter((span) => span.kind === kind);
    const lane = (kind, top) => shape("path", { class: kind, d: bars(of(kind), row, WIDTH, top, 10 - top, 0.5) });
    strip.replaceChildren(lane("signal", 0), lane("presence", 0), lane("motion", 6));
    lastMotion.set(name, Math.max(of("motion").at(-1)?.end ?? 0, lastMotion.get(name) ?? 0));
  }
}

function describe({ name, decision, problems }) {
  if (decision?.motion) lastMotion.set(name, decision.time);
  const state = { true: "occupied", false: "clear" }[decision?.presence] ?? "unknown";
  const moved = lastMotion.get(name) ? `motion ${duration(Math.max(now() - lastMotion.get(name), 0))} ago` : "";
  const doubt = decision?.presence == null && (decision?.reason ?? "no signal");
  const detail = doubt || (decision.presence ? decision.activity : moved);
  return [state, [detail, problems && `${problems} problem${problems > 1 ? "s" : ""}`].filter(Boolean).join(" · ")];
}

export function showRooms(rooms) {
  $("rooms").hidden = rooms.length < 2;
  if ($("rooms").hidden) return;
  fill("rooms", rooms.map((room) => room.name), (names) => {
    [cards, drawnAt] = [names.map(card), 0];
    return cards.map((each) => each.button);
  });
  rooms.forEach((room, place) => {
    const { button, state, detail } = cards[place];
    [state.textContent, detail.textContent] = describe(room);
    button.className = state.textContent;
    button.ariaPressed = room.name === chosen.room;
  });
  if (Date.now() - drawnAt > 1000 * MINUTE) drawStrips();
}
