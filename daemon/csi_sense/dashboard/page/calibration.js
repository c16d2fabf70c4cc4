// Guided calibration, the outcome of each change to the profile, and the confusion matrix.

import { $, chosen, fill, make, percent, request, tell } from "./shared.js";
import { pick } from "./timeline.js";

const FINISHED = ["done", "failed", "cancelled"];
let awaited = null;

/** Ask for a change to the profile. Its outcome appears in the element `resultId`. */
export async function change(action, fields, resultId = "calibration-result") {
  tell(resultId, "");
  try {
    const response = await request(action, fields);
    if (response.status === 409) {
      const agreed = confirm(`${await response.text()} Go on?`);
      return agreed && change(action, { ...fields, confirmed: true }, resultId);
    }
    if (!response.ok) tell(resultId, await response.text(), true);
    else if (action !== "cancel") awaited = { job: await response.json(), resultId };
    return response.ok;
  } catch {
    tell(resultId, "The dashboard does not answer.", true);
    return false;
  }
}

export function showTeaching({ job, profile, labels }, { guided_labels: guided }) {
  $("correct").disabled = !chosen.stretch;
  const choices = [...new Set([...guided, ...Object.keys(profile.seconds)])];
  fill("choices", choices, () => choices.map(choice));
  fill("known-labels", labels, () => labels.map((value) => make("option", { value })));
  $("undo").disabled = !profile.undo_steps;
  showJob(job);
  fill("confusion", profile.report, confusion);
  // The report's own table, and its heading, would repeat the matrix.
  const remarks = profile.report?.lines.filter((line) => !/^ |:$/.test(line));
  const verdict = remarks?.join("\n") ?? "Not calibrated. Start with the empty room.";
  tell("verdict", profile.problem ?? verdict, Boolean(profile.problem));
}

function choice(value) {
  return make("label", {}, make("input", { type: "checkbox", value, checked: value === "empty" }), value);
}

function showJob(job) {
  const running = Boolean(job) && !FINISHED.includes(job.phase);
  $("job").hidden = !running;
  $("calibrate").hidden = running;
  if (running) {
    if (awaited?.job !== job.job) awaited = { job: job.job, resultId: "calibration-result" };
    awaited.started = true;
    const left = job.total_s ? `, ${Math.ceil(job.total_s - job.elapsed_s)} s left` : "";
    tell("job-step", job.label ? `Step ${job.step} of ${job.steps}: ${job.label}${left}` : "");
    tell("job-message", job.message);
    if (job.total_s) $("job-progress").value = job.elapsed_s / job.total_s;
    else $("job-progress").removeAttribute("value");
  } else if (job && awaited?.job === job.job) {
    tell(awaited.resultId, job.message, job.phase === "failed");
    awaited = null;
  } else if (!job && awaited?.started) {
    tell(awaited.resultId, "The daemon restarted before it finished.", true);
    awaited = null;
  }
}

function confusion(report) {
  if (!report?.confusion.length) return [];
  const heads = [...report.labels, "unknown"].map((label) => make("th", { scope: "col" }, label));
  const rows = report.confusion.map((counts, row) => {
    const total = counts.reduce((sum, count) => sum + count, 0);
    const cells = counts.map((count, column) => {
      const background = `rgb(${row === column ? "76 195 138" : "255 138 122"} / ${(0.5 * count) / (total || 1)})`;
      return make("td", { style: { background } }, total ? percent(count / total) : "–");
    });
    return make("tr", {}, make("th", { scope: "row" }, report.labels[row]), ...cells);
  });
  const caption = make("caption", {}, "What you did (rows) and what it said, on held-out time. Expect less on another day.");
  return [caption, make("tr", {}, make("td"), ...heads), ...rows];
}

$("calibrate").onsubmit = async (event) => {
  event.preventDefault();
  const ticked = [...$("choices").querySelectorAll(":checked")].map((box) => box.value);
  const own = $("own-labels").value.split(",").filter((label) => label.trim());
  const fields = { labels: [...ticked, ...own], seconds: $("seconds").value, delay_s: $("delay").value };
  if (await change("calibrate", fields)) $("own-labels").value = "";
};
$("cancel").onclick = () => change("cancel", {});
$("undo").onclick = () => confirm("Go back to the calibration before the last change?") && change("undo", {});
$("correction").onsubmit = async (event) => {
  event.preventDefault();
  const fields = { ...chosen.stretch, labels: [$("correct-label").value] };
  if (await change("correct", fields, "correction-result")) pick(null);
};
