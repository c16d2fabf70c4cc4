// Which time the timeline shows, and what is picked on it.

import { across, axisOf, bars, drawRow, laneNames, rowsOf } from "./chart.js";
import { DAY, HOUR, MINUTE, clock, date, dated, midnight, now } from "./clock.js";
import { cover, forget, known, overlaps, past, readAgain, remember, spansOf } from "./past.js";
import { $, chosen, colour, fill, make, shape, tell } from "./shared.js";

const WEEK = 7 * DAY;
const RANGES = { "10 min": 10 * MINUTE, Hour: HOUR, Day: DAY, Week: WEEK };
const RECENT_S = 10;
const GAP_FROM_S = 1.5;
const DRAG_PX = 6;
const REACH_PX = 12;

let length = DAY;
let lengthChosen = false;
let heldEnd = null; // While null, the view follows the clock.
let shown = { room: null, pid: null, threshold: 1 };
let taught = [];
let rows = [];
let press = null;

/** The episode that `chosen.stretch` is, if it is one. */
export let pickedKey = null;

export function view() {
  const end = heldEnd ?? now();
  return length === WEEK ? { start: midnight(end, -6), end: midnight(end, 1), days: 7 } : { start: end - length, end };
}

/** Mark the stretches that the room's profile was taught from: [{ start, end, label }], in Unix seconds. */
export function showTaught(stretches) {
  taught = stretches;
}

export function pick(span) {
  [chosen.stretch, pickedKey] = span ? [{ start: span.start, end: span.end }, span.key] : [null, null];
  draw();
  document.dispatchEvent(new Event("picked"));
}

export function showTimeline({ room, status, recent = [], threshold }) {
  if (room && room !== shown.room) {
    shown.room = room;
    taught = [];
    forget();
    pick(null);
  }
  // When the daemon goes or comes, the disk has what this page missed.
  if (status?.pid !== shown.pid) readAgain();
  Object.assign(shown, { pid: status?.pid, threshold: threshold ?? shown.threshold });
  remember(recent);
  past.decided = status?.decision?.time ?? past.decided;
  if (shown.room) cover(view());
  if (!press) draw(); // It holds still under a finger.
}

function draw() {
  const [span, width] = [view(), $("timeline").getBoundingClientRect().width];
  if (!shown.room || !width) return;
  rows = rowsOf(span);
  const moment = Math.floor((Math.min(heldEnd ?? now(), now()) * width) / (rows[0].end - rows[0].start));
  $("timeline").style.height = `${rows.at(-1).top + rows.at(-1).height}px`;
  fill("spans", [past.version, length, moment, width, shown], () => rows.map((row) => drawRow(row, width, shown.threshold)));
  fill("axis", [length, moment, width], () => axisOf(rows[0], width));
  fill("lanes", span.days ? span.start : null, () => laneNames(rows));
  const unknown = gaps();
  $("overlay").replaceChildren(...rows.flatMap((row) => overlay(row, width, unknown)));
  describe(span);
}

/** Before the history begins, and since the sensor fell silent. Left blank, they would pass for a clear room. */
function gaps() {
  if (!past.loaded) return {};
  const { start, end } = known();
  return {
    unrecorded: { start: past.loaded.start, end: Math.min(start, now()) },
    silence: { start: Math.max(end, past.loaded.start), end: now() },
  };
}

function overlay(row, width, unknown) {
  const bottom = row.top + row.height;
  const lasting = Object.entries(unknown).filter(([, gap]) => gap.end - gap.start > GAP_FROM_S);
  const paths = [
    ...lasting.map(([name, gap]) => [`signal ${name}`, bars([gap], row, width, row.top, row.height)]),
    ...taught.map((stretch) => ["taught", bars([stretch], row, width, bottom - 4, 4, 4)]),
    ["selection", bars(chosen.stretch ? [chosen.stretch] : [], row, width, row.top + 1, row.height - 2, 3)],
  ];
  return paths.filter(([, d]) => d).map(([name, d]) => shape("path", { class: name, d }));
}

function describe(span) {
  const [from, to] = span.days ? [date(span.start), date(span.end - 1)] : [dated(span.start, clock), heldEnd ? dated(span.end, clock) : "now"];
  tell("period", `${from} to ${to}`);
  $("later").disabled = $("to-now").hidden = !heldEnd;
  for (const button of $("ranges").children) button.ariaPressed = RANGES[button.textContent] === length;
  const keeps = past.keepDays === 0 ? "No history is kept, so this shows only the last minutes." : "";
  tell("past-problem", past.problem || keeps, Boolean(past.problem));

  const has = (kind) => spansOf(kind).some((each) => overlaps(each, span));
  const labels = span.days ? [] : [...new Set(spansOf("activity").map((each) => each.label))].sort();
  const keys = [
    ...(span.days ? [["presence", "var(--presence)"], ["motion", "var(--motion)"]] : []),
    ...labels.map((label) => [label, colour(label)]),
    ["no signal", "var(--hatch)"],
    ...(has("nobody") ? [["was nobody", "var(--bad)"]] : []),
  ];
  fill("legend", keys, () => keys.map(([name, background]) => make("span", {}, make("i", { style: { background } }), name)));
}

function show(newLength, end) {
  [length, heldEnd, lengthChosen] = [newLength, end !== null && end < now() - 1 ? end : null, true];
  readAgain();
  cover(view());
  draw();
}

function placeOf(event) {
  const { left, top, width } = $("timeline").getBoundingClientRect();
  const y = event.clientY - top;
  const row = rows.findLast((each) => each.top <= y) ?? rows[0];
  const share = Math.min(Math.max((event.clientX - left) / width, 0), 1);
  return { row, width, y: y - row.top, time: Math.min(row.start + share * (row.end - row.start), now()) };
}

/** The nearest in the lane that was tapped, or else in any. A finger is wider than a short episode. */
function episodeAt({ row, width, y, time }) {
  const [tapped] = Object.entries(row.lanes).findLast(([, [top]]) => top <= y) ?? ["presence"];
  const away = (span) => Math.abs(across(row, width, Math.min(Math.max(time, span.start), span.end)) - across(row, width, time));
  for (const kind of [tapped, "motion", "presence", "missed", "signal"]) {
    const near = spansOf(kind).filter((span) => overlaps(span, row) && away(span) <= REACH_PX);
    if (near.length) return near.reduce((best, span) => (away(span) < away(best) ? span : best));
  }
  return null;
}

function follow(event) {
  if (!press || !rows.length) return;
  const [first, last] = [placeOf(press), placeOf(event)];
  if (Math.abs(event.clientX - press.clientX) > DRAG_PX) {
    const [start, end] = [first.time, last.time].sort((a, b) => a - b);
    pick({ start, end });
  } else if (event.type === "pointerup") pick(episodeAt(first));
}

$("ranges").append(
  ...Object.entries(RANGES).map(([name, seconds]) => make("button", { onclick: () => show(seconds, heldEnd) }, name)),
);
$("earlier").onclick = () => show(length, (heldEnd ?? now()) - length);
$("later").onclick = () => show(length, heldEnd + length + (heldEnd + 1.5 * length > now() ? length : 0));
$("to-now").onclick = () => show(length, null);
$("zoom").onclick = () => {
  const { start, end } = chosen.stretch;
  const shorter = Object.values(RANGES).findLast((each) => each < length) ?? length;
  const fitting = Math.max(shorter, Object.values(RANGES).find((each) => each >= end - start) ?? WEEK);
  show(fitting, (start + end + fitting) / 2);
};
$("pick-recent").onclick = () => pick({ start: now() - RECENT_S, end: now() });
$("timeline").onpointerdown = (event) => {
  press = event;
  $("timeline").setPointerCapture(event.pointerId);
};
$("timeline").onpointermove = $("timeline").onpointerup = follow;
$("timeline").onlostpointercapture = () => (press = null);

document.addEventListener("past", () => {
  if (!lengthChosen) {
    // A sensor that was only just started would be a sliver of a day.
    const first = [...past.spans.values()].reduce((earliest, span) => Math.min(earliest, span.start), now());
    length = Object.values(RANGES).find((each) => now() - first <= each && each < WEEK) ?? DAY;
    lengthChosen = true;
  }
  draw();
  performance.mark("timeline");
});
