// Guided calibration, corrections, undo and redo, and the confusion matrix.

import { change, isRunning, showOutcome } from "./changes.js";
import { showLabels } from "./labels.js";
import { $, chosen, fill, make, percent, tell } from "./shared.js";
import { pick, showTaught } from "./timeline.js";

let steps = {};

export function showTeaching(status, { guided_labels: guided }) {
  const { name, job, profile, labels } = status;
  $("correct").disabled = !chosen.stretch || isRunning(job);
  const choices = [...new Set([...Object.keys(profile.seconds), ...guided])].sort(emptyLast);
  const suggested = Object.keys(profile.seconds).length ? null : "empty";
  fill("choices", [name, choices, suggested], () => choices.map((value) => choice(value, value === suggested)));
  fill("known-labels", labels, () => labels.map((value) => make("option", { value })));
  steps = { undo: profile.undo, redo: profile.redo };
  showStep("undo", "Undo");
  showStep("redo", "Redo");
  showJob(job);
  showOutcome(status);
  showLabels(status);
  showTaught(profile.corrections);
  fill("confusion", profile.report, confusion);
  // The report's own table, and its heading, would repeat the matrix.
  const remarks = profile.report?.lines.filter((line) => !/^ |:$/.test(line));
  const verdict = remarks?.join("\n") ?? "Not calibrated. Start with the empty room.";
  tell("verdict", profile.problem ?? verdict, Boolean(profile.problem));
}

function emptyLast(a, b) {
  return (a === "empty") - (b === "empty");
}

function choice(value, checked) {
  return make("label", {}, make("input", { type: "checkbox", value, checked }), value);
}

function showStep(id, verb) {
  $(id).hidden = !steps[id];
  tell(id, `${verb} ${steps[id]}`);
}

function showJob(job) {
  $("job").hidden = !isRunning(job);
  $("calibrate").hidden = isRunning(job);
  if (!isRunning(job)) return;
  const left = job.total_s ? `, ${Math.ceil(job.total_s - job.elapsed_s)} s left` : "";
  tell("job-step", job.label ? `Step ${job.step} of ${job.steps}: ${job.label}${left}` : "");
  tell("job-message", job.message);
  if (job.total_s) $("job-progress").value = job.elapsed_s / job.total_s;
  else $("job-progress").removeAttribute("value");
}

function confusion(report) {
  if (!report?.confusion.flat().some(Boolean)) return [];
  const heads = [...report.labels, "unknown"].map((label) => make("th", { scope: "col" }, label));
  const rows = report.confusion.flatMap((counts, row) => {
    const total = counts.reduce((sum, count) => sum + count, 0);
    if (!total) return [];
    const cells = counts.map((count, column) => {
      const background = `rgb(${row === column ? "76 195 138" : "255 138 122"} / ${(0.5 * count) / total})`;
      return make("td", { style: { background } }, percent(count / total));
    });
    return make("tr", {}, make("th", { scope: "row" }, report.labels[row]), ...cells);
  });
  const caption = make("caption", {}, "The calibration in use: what you did (rows) and what it said, on held-out time. Expect less on another day.");
  return [caption, make("tr", {}, make("td"), ...heads), ...rows];
}

$("calibrate").onsubmit = async (event) => {
  event.preventDefault();
  const boxes = [...$("choices").querySelectorAll(":checked")];
  const own = $("own-labels").value.split(",").filter((label) => label.trim());
  const fields = {
    labels: [...boxes.map((box) => box.value), ...own],
    seconds: $("seconds").value,
    delay_s: $("delay").value,
    not_person: $("own-not-person").checked,
  };
  if (!(await change("calibrate", fields))) return;
  $("own-labels").value = "";
  for (const box of [...boxes, $("own-not-person")]) box.checked = false;
};
$("cancel").onclick = () => change("cancel", {});
$("undo").onclick = () => confirm(`Undo ${steps.undo}?`) && change("undo", {});
$("redo").onclick = () => change("redo", {});
$("correction").onsubmit = async (event) => {
  event.preventDefault();
  if (!chosen.stretch) return;
  const fields = { ...chosen.stretch, labels: [$("correct-label").value], not_person: $("correct-not-person").checked };
  if (!(await change("correct", fields, "correction-result"))) return;
  $("correct-not-person").checked = false;
  pick(null);
};
