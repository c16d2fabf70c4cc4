// The room's present state, and why.

import { $, colour, fill, make, percent, tell } from "./shared.js";

const REASONS = {
  movement: "Something is moving.",
  breathing: "Somebody still is breathing here.",
  stirring: "There is slight stirring.",
  "room changed": "The room differs from when it was empty.",
  recognised: "It looks like something that you taught.",
  hold: "The hold time is running.",
  quiet: "There is no sign of anybody.",
  listening: "Listening for somebody who keeps still.",
  "unexplained rhythm": "There is a rhythm, but nobody was seen coming in.",
};

function chip(id, state, yes, no) {
  tell(id, state == null ? `${id} unknown` : state ? yes : no);
  $(id).classList.toggle("on", Boolean(state));
}

function scoresOf(status) {
  const { activity, confidence, scores = {} } = status?.decision ?? {};
  const rows = (status?.labels ?? []).map((label) => [label, percent(scores[label] ?? 0)]);
  return activity === "unknown" && confidence ? [...rows, [activity, percent(confidence)]] : rows;
}

export function showNow({ status }) {
  const decision = status?.decision;
  tell("activity", decision?.activity ?? "unknown");
  tell("reason", decision ? (REASONS[decision.reason] ?? `Reason: ${decision.reason}.`) : "");
  chip("signal", status?.signal, "live", "no signal");
  chip("motion", decision?.motion, "motion", "no motion");
  chip("presence", decision?.presence, "occupied", "clear");
  fill("scores", scoresOf(status), (scores) =>
    scores.flatMap(([label, width]) => [
      make("span", {}, label),
      make("div", { className: "track" }, make("div", { style: { width, background: colour(label) } })),
      make("output", { ariaLive: "off" }, width),
    ]),
  );
  fill("problems", status?.health.problems ?? [], (problems) => problems.map((each) => make("li", {}, each)));
}
