// The timeline as a list, newest first: visits, outages, changes and marks.

import { clock, dated, duration } from "./clock.js";
import { TITLES } from "./episode.js";
import { isFalse, overlaps, past, spansOf } from "./past.js";
import { $, fill, make } from "./shared.js";
import { pick, pickedKey, view } from "./timeline.js";

const A_PAGE = 8;
let most = A_PAGE;

function row({ key, kind, title, when, detail }) {
  const onclick = () => {
    pick(past.spans.get(key));
    $("episode").scrollIntoView({ block: "nearest", behavior: "smooth" });
  };
  const parts = [make("i", { className: kind }), make("strong", {}, title), make("time", {}, when), make("small", {}, detail)];
  return make("li", {}, make("button", { onclick, ariaPressed: key === pickedKey }, ...parts));
}

export function showEvents() {
  const [shown, nobody] = [view(), spansOf("nobody")];
  const spans = spansOf("presence", "signal", "settings", "calibration", "missed")
    .filter((span) => overlaps(span, shown) && span.why !== "warming up")
    .sort((a, b) => b.start - a.start);
  const events = spans.slice(0, most).map((span) => {
    const wasNobody = span.kind === "presence" && isFalse(span, nobody);
    const length = span.end > span.start ? ` for ${duration(span.end - span.start)}` : "";
    const detail = wasNobody ? "you marked it as nobody" : span.kind === "missed" ? "" : span.why;
    return { key: span.key, kind: wasNobody ? "nobody" : span.kind, title: TITLES[span.kind] + length, when: dated(span.start, clock), detail };
  });
  // Rows stay in place while their text changes, so that a tap on one that goes on is not lost.
  fill("events", [events.map((event) => [event.key, event.kind]), pickedKey], () =>
    events.length ? events.map(row) : [make("li", { className: "hint" }, "Nothing in this time.")],
  );
  events.forEach(({ title, detail }, place) => {
    const [, strong, , small] = $("events").children[place].firstChild.children;
    if (strong.textContent !== title) [strong.textContent, small.textContent] = [title, detail];
  });
  $("more-events").hidden = spans.length <= most;
}

$("more-events").onclick = () => (most *= 3);
