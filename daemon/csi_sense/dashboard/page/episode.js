// What is picked on the timeline: its reason, its picture, and the marks that put the sensor right.

import { dated, duration, exactly } from "./clock.js";
import { isFalse, overlaps, past, readAgain, spansOf } from "./past.js";
import { $, ask, chosen, sentence, tell } from "./shared.js";
import { pickedKey } from "./timeline.js";
import { imageOf } from "./waterfall.js";

export const TITLES = {
  motion: "Motion",
  presence: "Occupied",
  activity: "Activity",
  signal: "No signal",
  settings: "Settings changed",
  calibration: "Calibration",
  nobody: "You said: nobody",
  missed: "You said: missed me",
};
const STEADY_MS = 100;
let pending = null;

function whyOf(episode, stretch) {
  const triggers = spansOf("motion").filter((span) => stretch.start <= span.start && span.start <= stretch.end);
  const count = `${triggers.length} start${triggers.length === 1 ? "" : "s"} of motion`;
  if (episode?.kind === "presence" && triggers.length) return `Began with ${triggers[0].why}. Kept on by ${episode.why}; ${count}.`;
  return sentence(episode && !["nobody", "missed"].includes(episode.kind) ? episode.why : `It holds ${count}`);
}

export function showEpisode() {
  const { stretch } = chosen;
  $("episode").hidden = $("zoom").hidden = !stretch;
  if (!stretch) return tell("picked", "Tap an episode, or drag across a stretch.");
  const episode = past.spans.get(pickedKey);
  stretch.end = episode?.end ?? stretch.end;
  const length = duration(stretch.end - stretch.start);
  const saidNobody = isFalse(stretch, spansOf("nobody"));
  tell("picked", `${length} picked`);
  tell("episode-title", `${TITLES[episode?.kind] ?? "From"} ${episode ? "at " : ""}${dated(stretch.start, exactly)}`);
  tell("episode-why", whyOf(episode, stretch) + (saidNobody ? " You marked it as nobody." : ""));
  $("unmark").hidden = !spansOf("nobody", "missed").some((mark) => overlaps(mark, stretch));
  $("missed").hidden = ["motion", "presence"].includes(episode?.kind);
  $("nobody").hidden = saidNobody && Boolean(episode);
}

async function showEvidence(stretch) {
  const answer = await ask(`evidence?start=${stretch.start}&end=${stretch.end}`).catch((error) => error);
  if (stretch !== chosen.stretch) return;
  const { picture, replay, message } = answer;
  tell("evidence-note", message ?? (picture ? "" : "No clip was kept of it."), Boolean(message));
  tell("replay", replay ?? "");
  $("clip").hidden = !replay;
  if (!picture?.rows) return;
  const image = imageOf(picture);
  Object.assign($("picture"), { width: image.width, height: image.height });
  $("picture").getContext("2d").putImageData(image, 0, 0);
  $("onset").style.right = `${Math.min((100 * (picture.end - stretch.start) * picture.rows_per_s) / image.width, 100)}%`;
  $("evidence").hidden = false;
}

async function mark(verdict) {
  try {
    await ask("mark", { ...chosen.stretch, verdict });
    tell("mark-result", verdict ? "Marked. “Tune from my marks” proposes settings." : "The mark is gone.");
    readAgain();
  } catch (error) {
    tell("mark-result", error.message, true);
  }
}

$("nobody").onclick = () => mark("nobody");
$("missed").onclick = () => mark("missed");
$("unmark").onclick = () => mark(null);
document.addEventListener("picked", () => {
  $("evidence").hidden = $("clip").hidden = true;
  for (const id of ["evidence-note", "mark-result"]) tell(id, "");
  clearTimeout(pending);
  if (chosen.stretch) pending = setTimeout(showEvidence, STEADY_MS, chosen.stretch);
  showEpisode();
});
