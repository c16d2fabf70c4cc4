// Users' text reaches the page only through textContent, so it stays text.

const PALETTE = ["#3fbfbf", "#d9c53f", "#ff8a7a", "#8fc63d", "#c9925e", "#7f8cff", "#e063e0", "#2f9e6e"];
const USUAL = { unknown: "#6b7583", empty: "#5f86b840", walking: "#4a9ff5", standing: "#a98bec", jumping: "#f277ad", moving: "#86c5e8" };
const colours = new Map(Object.entries(USUAL));
const drawn = new Map();

/** The room on show, and the stretch of its timeline that is picked: { start, end } in Unix seconds. */
export const chosen = { room: new URLSearchParams(location.search).get("room"), stretch: null };

export const NO_ANSWER = "The dashboard does not answer, so nothing here is current.";

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");
export const $ = (id) => document.getElementById(id);
export const percent = (share) => `${Math.round(100 * share)}%`;

export function colour(label) {
  if (!colours.has(label)) colours.set(label, PALETTE[(colours.size - Object.keys(USUAL).length) % PALETTE.length]);
  return colours.get(label);
}

export function make(tag, { style, ...properties } = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  Object.assign(element.style, style);
  element.append(...children);
  return element;
}

export function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** Rebuild an element only when its data changes, so that ticks, focus and selected text survive. */
export function fill(id, data, children) {
  const key = JSON.stringify(data);
  if (drawn.get(id) !== key) $(id).replaceChildren(...children(data));
  drawn.set(id, key);
}

export function tell(id, message, isBad = false) {
  if ($(id).textContent !== message) $(id).textContent = message;
  $(id).classList.toggle("bad", isBad);
}

export function request(path, fields, patienceMs = 15000) {
  const url = new URL(`api/${path}`, location.href);
  if (chosen.room) url.searchParams.set("room", chosen.room);
  return fetch(url, {
    method: fields ? "POST" : "GET",
    body: fields && JSON.stringify(fields),
    // The token rides in the link's fragment, which browsers send to no server.
    headers: { "X-Csi-Sense-Token": encodeURIComponent(location.hash.slice(1)) || "none" },
    signal: AbortSignal.timeout(patienceMs),
  });
}

/** The answer, or an error whose message can be shown. */
export async function ask(path, fields, patienceMs) {
  const response = await request(path, fields, patienceMs).catch(() => null);
  if (!response) throw new Error(NO_ANSWER);
  if (!response.ok) throw new Error(sentence(await response.text()));
  return response.json();
}
