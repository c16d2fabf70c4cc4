// The part of the room's history that the page holds: read from the disk, and kept current by each poll.

import { ask, chosen } from "./shared.js";

const READ_EVERY_MS = 30000;
const SENSED = ["motion", "presence", "activity", "signal"];

export const past = { spans: new Map(), trace: [], decided: 0, loaded: null, version: 0, problem: "", keepDays: null };
let asked = { at: 0 };

export const spansOf = (...kinds) => [...past.spans.values()].filter((span) => kinds.includes(span.kind));
export const overlaps = (span, { start, end }) => span.start <= end && span.end >= start;
export const isFalse = (span, marks) => marks.some((mark) => mark.start <= span.start && span.start <= mark.end);

/** From when to when the sensor has said anything. A room that is neither occupied nor clear has no episode. */
export function known() {
  const minutes = past.trace.map(([start, seconds]) => ({ start, end: start + seconds }));
  const decided = past.decided ? [{ start: past.decided, end: past.decided }] : [];
  const widen = (all, span) => ({ start: Math.min(all.start, span.start), end: Math.max(all.end, span.end) });
  return [...spansOf(...SENSED), ...minutes, ...decided].reduce(widen, { start: Infinity, end: -Infinity });
}

export function remember(rows) {
  for (const [kind, start, end, label, why] of rows) {
    const key = `${kind} ${start}`;
    if (!past.spans.has(key)) past.version++;
    past.spans.set(key, { key, kind, start, end, label, why });
  }
}

export function forget() {
  Object.assign(past, { spans: new Map(), trace: [], decided: 0, loaded: null, version: past.version + 1 });
  readAgain();
}

export const readAgain = () => (asked = { at: 0 });

/** Has that time read, unless it was lately. */
export async function cover({ start, end }) {
  if (Date.now() - asked.at < READ_EVERY_MS && asked.start <= start && end <= asked.end) return;
  const mine = (asked = { at: Date.now(), room: chosen.room, start, end: end + 600 });
  const answer = await ask(`past?start=${mine.start}&end=${mine.end}`).catch((error) => error);
  if (mine !== asked) return;
  past.problem = answer instanceof Error ? answer.message : "";
  if (past.problem) {
    asked.at -= READ_EVERY_MS - 2000;
    return;
  }
  // The disk is some seconds behind what a daemon said before it died.
  const newer = spansOf(...SENSED).filter((span) => span.end > end - 20);
  Object.assign(past, { spans: new Map(), trace: answer.trace, keepDays: answer.keep_days });
  remember(answer.spans);
  for (const span of newer) if (!(past.spans.get(span.key)?.end >= span.end)) past.spans.set(span.key, span);
  past.loaded = mine;
  past.version++;
  document.dispatchEvent(new Event("past"));
}
