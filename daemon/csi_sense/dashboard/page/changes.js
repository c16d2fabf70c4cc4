// Asks for changes to the profile, and shows each one's outcome where it was asked for.

import { $, make, request, tell } from "./shared.js";

const FINISHED = ["done", "held", "failed", "cancelled"];
const RESULTS = ["calibration-result", "correction-result", "labels-result"];
const insist = make("button", { id: "insist", type: "button" }, "Save anyway");
let asking = false;
let awaited = null;
let shownJob = null;
let shownRoom = null;

export const isRunning = (job) => Boolean(job) && !FINISHED.includes(job.phase);

/** Resolves to whether the daemon took it on. A second tap, before the first is answered, does nothing. */
export async function change(action, fields, resultId = RESULTS[0]) {
  if (asking) return false;
  asking = true;
  try {
    return await send(action, fields, resultId);
  } catch {
    tell(resultId, "The dashboard does not answer.", true);
    return false;
  } finally {
    asking = false;
  }
}

async function send(action, fields, resultId) {
  clearResults();
  const response = await request(action, fields);
  if (response.status === 409) {
    return confirm(await response.text()) && send(action, { ...fields, confirmed: true }, resultId);
  }
  if (!response.ok) tell(resultId, await response.text(), true);
  else if (action !== "cancel") awaited = { job: await response.json(), resultId };
  return response.ok;
}

function clearResults() {
  for (const id of RESULTS) tell(id, "");
  insist.remove();
}

export function showOutcome({ name, job, profile }) {
  if (name !== shownRoom) {
    clearResults();
    [shownRoom, shownJob, awaited] = [name, null, null];
  }
  if (!profile.held) insist.remove();
  if (!job) {
    if (awaited?.started) tell(awaited.resultId, "The daemon restarted before it finished.", true);
    if (awaited?.started) awaited = null;
    return;
  }
  const ours = awaited?.job === job.job;
  const resultId = ours ? awaited.resultId : RESULTS[0];
  if (isRunning(job)) {
    if (ours) awaited.started = true;
    if (resultId !== RESULTS[0]) tell(resultId, job.message);
  } else if (ours || job.job !== shownJob) {
    clearResults();
    shownJob = job.job;
    if (ours) awaited = null;
    tell(resultId, `${job.phase === "failed" ? "Failed: " : ""}${job.message}`, ["failed", "held"].includes(job.phase));
    if (job.phase === "held" && profile.held) $(resultId).after(insist);
    insist.onclick = () => change("insist", {}, resultId);
  }
}
