// The timeline, and picking a span of it to correct.

import { $, chosen, colour, fill, make } from "./shared.js";

const SHORTEST_VIEW_S = 60;
const RECENT_S = 10;
const DRAG_PX = 6;

let spans = [];
let view = { start: 0, end: SHORTEST_VIEW_S };
let taught = [];
let picked = null;
let press = null;

const share = (time) => Math.max(0, (100 * (time - view.start)) / (view.end - view.start));
const place = ({ start, end }) => ({ left: `${share(start)}%`, width: `${share(end) - share(start)}%` });
const clock = (time) => new Date(1000 * time).toLocaleTimeString();

export function showTimeline(timeline, longest) {
  if (press) return; // It holds still under a finger.
  spans = timeline;
  if (spans.length) {
    const end = spans.at(-1).end;
    view = { start: end - Math.min(Math.max(end - spans[0].start, SHORTEST_VIEW_S), longest), end };
  }
  const block = (span) => make("div", { style: { ...place(span), background: colour(span.activity) } });
  const key = (label) => make("span", {}, make("i", { style: { background: colour(label) } }), label);
  fill("spans", spans, () => spans.map(block));
  const mark = (span) => make("div", { className: "taught", title: `Taught as ${span.label}`, style: place(span) });
  fill("taught", [taught, view], () => taught.map(mark));
  fill("legend", [...new Set(spans.map((span) => span.activity))], (labels) => labels.map(key));
  const seconds = Math.round(view.end - view.start);
  $("timeline-start").textContent = seconds < 180 ? `${seconds} s ago` : `${Math.round(seconds / 60)} min ago`;
  pick(picked);
}

/** Mark the stretches that the room's profile was taught from: [{ start, end, label }], in Unix seconds. */
export function showTaught(stretches) {
  taught = stretches;
}

export function pick(span) {
  picked = chosen.stretch = span;
  $("selection").hidden = !picked;
  $("picked").textContent = picked
    ? `${Math.round(picked.end - picked.start)} s picked, from ${clock(picked.start)}`
    : "Tap a block or drag across the timeline to correct it.";
  if (picked) Object.assign($("selection").style, place(picked));
}

function timeAt(x) {
  const { left, width } = $("timeline").getBoundingClientRect();
  return view.start + (view.end - view.start) * Math.min(Math.max((x - left) / width, 0), 1);
}

function follow(event) {
  if (!press || !spans.length) return;
  const [start, end] = [timeAt(press.clientX), timeAt(event.clientX)].sort((a, b) => a - b);
  const block = spans.find((span) => span.start <= start && start <= span.end);
  const dragged = Math.abs(event.clientX - press.clientX) > DRAG_PX;
  pick(dragged ? { start, end } : block && { start: Math.max(block.start, view.start), end: block.end });
}

$("timeline").onpointerdown = (event) => {
  press = event;
  $("timeline").setPointerCapture(event.pointerId);
};
$("timeline").onpointermove = $("timeline").onpointerup = follow;
$("timeline").onlostpointercapture = () => (press = null);
$("pick-recent").onclick = () => pick(spans.length ? { start: view.end - RECENT_S, end: view.end } : null);
