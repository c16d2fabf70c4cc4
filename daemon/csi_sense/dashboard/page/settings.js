// The movement against its threshold, the three settings, and tuning.

import { now } from "./clock.js";
import { readAgain, spansOf } from "./past.js";
import { $, ask, chosen, tell } from "./shared.js";

const METER_S = 30;
const TUNING_MS = 300000;
const knobs = [...$("knobs").elements];
let samples = [];
let room = null;
let proposal = null;

const height = (strength) => (100 / (1 + strength)).toFixed(1);

function showMeter({ movement, threshold }) {
  const time = now();
  samples = [...samples.filter((sample) => Math.abs(time - sample.time) < METER_S), { time, movement }];
  const x = (sample) => (300 * (1 - (time - sample.time) / METER_S)).toFixed(1);
  const column = (sample, place) => {
    const before = samples[place - 1];
    if (sample.movement == null || before?.movement == null || sample.time - before.time > METER_S / 10) return "";
    return `M${x(before)} 100V${height(before.movement)}L${x(sample)} ${height(sample.movement)}V100z`;
  };
  $("meter-level").setAttribute("d", samples.map(column).join(""));
  if (threshold) for (const end of ["y1", "y2"]) $("meter-threshold").setAttribute(end, height(threshold));
  const told = movement == null ? "unknown" : `${(movement / threshold).toFixed(1)}× the threshold`;
  tell("level", `Movement is ${told}. Motion starts above the dashed line.`);
}

function offer(settings) {
  proposal = settings && Object.keys(settings).length ? settings : null;
  $("apply-tuning").hidden = !proposal;
}

export function showSettings(live) {
  if (room !== chosen.room) {
    [room, samples] = [chosen.room, []];
    offer(null);
    tell("settings-result", "");
    for (const knob of knobs) knob.blur();
  }
  showMeter(live);
  $("knobs").disabled = !live.status;
  for (const knob of knobs) if (live.status && knob !== document.activeElement) knob.value = live.status.sensing[knob.id];
  $("undo-tuning").hidden = spansOf("settings").sort((a, b) => a.start - b.start).at(-1)?.label !== "tune";
}

async function act(action, fields, outcome) {
  const asked = chosen.room;
  offer(null);
  const answer = await ask(action, fields, TUNING_MS).catch((error) => error);
  if (asked !== chosen.room) return;
  tell("settings-result", answer instanceof Error ? answer.message : outcome(answer), answer instanceof Error);
  readAgain();
}

for (const knob of knobs) {
  const name = knob.labels[0].firstChild.textContent.trim();
  knob.onchange = () => act("adjust", { [knob.id]: knob.value }, () => `${name} is changed.`);
}
$("tune").onclick = async () => {
  $("tune").disabled = true;
  tell("settings-result", "Replaying clips…");
  await act("tune", {}, ({ settings, lines }) => (offer(settings), lines.join("\n")));
  $("tune").disabled = false;
};
$("apply-tuning").onclick = () => act("apply-tuning", proposal, () => "In use.");
$("undo-tuning").onclick = () => act("undo-tuning", {}, (said) => said);
