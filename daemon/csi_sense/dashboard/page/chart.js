// Draws the timeline. A row is a stretch of time; a week has one a day.

import { HOUR, MINUTE, clock, hour, midnight, weekday } from "./clock.js";
import { isFalse, overlaps, past, spansOf } from "./past.js";
import { colour, make, shape } from "./shared.js";

const LANES = { presence: [0, 22], motion: [26, 22], activity: [52, 22], movement: [78, 36], packets: [118, 16] };
const DAY_LANES = { presence: [0, 24], motion: [16, 8] };
const ROW_GAP = 4;
const LABEL_PX = 50;

export const across = (row, width, time) => width * Math.min(Math.max((time - row.start) / (row.end - row.start), 0), 1);

/** One path for spans in order of time. Those within a pixel of each other become one bar. */
export function bars(spans, row, width, top, height, thinnest = 1.5) {
  const edges = [];
  for (const span of spans.filter((each) => overlaps(each, row))) {
    const left = Math.min(across(row, width, span.start), width - thinnest);
    const right = Math.max(across(row, width, span.end), left + thinnest);
    const last = edges.at(-1);
    if (last && last[0] <= left && left <= last[1]) last[1] = Math.max(last[1], right);
    else edges.push([left, right]);
  }
  return edges.map(([left, right]) => `M${left.toFixed(1)} ${top}H${right.toFixed(1)}v${height}H${left.toFixed(1)}z`).join("");
}

export function rowsOf(view) {
  if (!view.days) return [{ ...view, top: 0, height: 134, lanes: LANES }];
  return Array.from({ length: view.days }, (_, day) => {
    const [start, end] = [day, day + 1].map((days) => midnight(view.start, days));
    return { start, end, top: day * (24 + ROW_GAP), height: 24, lanes: DAY_LANES };
  });
}

export function laneNames(rows) {
  const name = (text, top, height) => make("span", { style: { top: `${top + height / 2}px` } }, text);
  if (rows.length > 1) return rows.map((row) => name(weekday(row.start), row.top, row.height));
  return Object.entries(LANES).map(([lane, place]) => name(lane, ...place));
}

function ticksOf(row, width) {
  const least = ((row.end - row.start) * LABEL_PX * (row.end - row.start > HOUR ? 1 : 1.3)) / width;
  const step = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].find((minutes) => minutes * MINUTE >= least) * MINUTE;
  const first = midnight(row.start);
  const at = (count) => (step >= HOUR ? midnight(first, 0, (count * step) / HOUR) : first + count * step);
  const ticks = [];
  for (let count = Math.max(Math.floor((row.start - first) / step) - 1, 0); at(count) < row.end; count++) {
    if (at(count) >= row.start) ticks.push(at(count));
  }
  return ticks;
}

export function axisOf(row, width) {
  const inside = ticksOf(row, width).filter((time) => across(row, width, time) < width - 24);
  // "6 PM" fits where "6:00 PM" does not. A bare "18" would not look like a time.
  const short = (time) => (/\D/.test(hour(time)) && row.end - row.start > HOUR ? hour(time) : clock(time));
  return inside.map((time) => make("span", { style: { left: `${across(row, width, time)}px` } }, short(time)));
}

/** A column for each pixel, as high as the `share` of the minute in it that `choose` prefers. */
function trace(row, width, [top, height], share, choose) {
  const columns = new Map();
  for (const minute of past.trace) {
    const [start, seconds] = minute;
    if (!overlaps({ start, end: start + seconds }, row)) continue;
    const [left, right] = [start, start + seconds].map((time) => Math.round(across(row, width, time)));
    const value = choose(share(minute), columns.get(left)?.value ?? share(minute));
    columns.set(left, { value, width: Math.max(right - left, 1) });
  }
  const column = ([left, each]) => `M${left} ${top + height}v${(-height * each.value).toFixed(1)}h${each.width}V${top + height}z`;
  return [...columns].map(column).join("");
}

export function drawRow(row, width, threshold) {
  const group = shape("g", { transform: `translate(0 ${row.top})` });
  const draw = (name, d, more) => d && group.append(shape("path", { class: name, d, ...more }));
  const lane = (spans, place) => bars(spans, row, width, ...place);
  const { presence, motion, activity, movement, packets } = row.lanes;
  const [nobody, outages] = [spansOf("nobody"), spansOf("signal")];
  const stalled = (span) => span.why === "daemon stalled";

  for (const place of activity ? Object.values(row.lanes) : [presence]) draw("lane", lane([row], place));
  draw("grid", ticksOf(row, width).map((time) => `M${across(row, width, time)} 0v${row.height}`).join(""));
  draw("signal", lane(outages.filter((span) => !stalled(span)), [0, row.height]));
  for (const [kind, place] of Object.entries({ presence, motion })) {
    const spans = spansOf(kind).filter((span) => overlaps(span, row));
    draw(kind, lane(spans.filter((span) => !isFalse(span, nobody)), place));
    draw("nobody", lane(spans.filter((span) => isFalse(span, nobody)), place));
  }
  draw("missed", lane(spansOf("missed"), presence));
  if (activity) {
    const named = spansOf("activity");
    for (const label of new Set(["empty", ...named.map((span) => span.label)])) {
      const d = lane(named.filter((span) => span.label === label), activity);
      draw("activity", d, { fill: colour(label), "data-label": label });
    }
    const level = (strength) => strength / (1 + strength);
    const fastest = past.trace.reduce((most, minute) => Math.max(most, minute[3]), 1);
    draw("trace", trace(row, width, movement, (minute) => level(minute[2] ?? 0), Math.max));
    draw("trace", trace(row, width, packets, (minute) => minute[3] / fastest, Math.min));
    draw("threshold", `M0 ${movement[0] + movement[1] * (1 - level(threshold))}H${width}`);
  }
  // A stalled daemon catches up, but what it then sensed reached nobody in time.
  draw("signal", lane(outages.filter(stalled), [0, row.height]));
  const notch = (span) => `M${across(row, width, span.start) - 4} 0h8l-4 6z`;
  draw("change", spansOf("settings", "calibration").filter((span) => overlaps(span, row)).map(notch).join(""));
  return group;
}
