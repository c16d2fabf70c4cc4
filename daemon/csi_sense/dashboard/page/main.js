// Polls the dashboard process. Unlike a stream, polling needs no care when a phone sleeps or roams.

import { showTeaching } from "./calibration.js";
import { setClock } from "./clock.js";
import { showEpisode } from "./episode.js";
import { showEvents } from "./events.js";
import { showLinks } from "./links.js";
import { showNow } from "./now.js";
import { showRooms } from "./rooms.js";
import { showSettings } from "./settings.js";
import { $, NO_ANSWER, ask, chosen, sentence, tell } from "./shared.js";
import { showTimeline } from "./timeline.js";
import { scrollWaterfall, waterfallEnd } from "./waterfall.js";

const POLL_MS = 250;
const STALE_MS = 2000;
let rooms = [];
let answered = Date.now();

function show(live) {
  tell("problem", live.problem ? sentence(live.problem) : "");
  $("problem").hidden = !live.problem;
  showRooms(live.rooms);
  showNow(live);
  showTimeline(live);
  showEpisode();
  showEvents();
  showSettings(live);
  showLinks(live);
  scrollWaterfall(live);
  if (live.status) showTeaching(live.status, live.teaching);
}

/** What was last heard must not pass for the present. */
const showNothing = (problem) => show({ problem, rooms: rooms.map(({ name }) => ({ name })) });

async function poll() {
  const asked = chosen.room;
  const live = await ask(`live?seen=${waterfallEnd()}`).catch((error) => error);
  answered = Date.now();
  if (live instanceof Error) return showNothing(live.message);
  if (asked !== chosen.room) return;
  [chosen.room, rooms] = [live.room, live.rooms];
  setClock(live.now);
  tell("name", live.room);
  show(live);
}

setInterval(() => !document.hidden && Date.now() - answered > STALE_MS && showNothing(NO_ANSWER), POLL_MS);
document.onvisibilitychange = () => {
  answered = Date.now();
  showNothing(null);
};

for (;;) {
  if (!document.hidden) await poll().catch(reportError);
  await new Promise((resume) => setTimeout(resume, POLL_MS));
}
