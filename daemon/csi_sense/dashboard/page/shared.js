// Users' text reaches the page only through textContent, so it stays text.

const PALETTE = ["#5ab0ff", "#ffb454", "#f27eb2", "#4cc38a", "#b392f0", "#e8e36b", "#5fd7d7", "#ff8a7a"];
const colours = new Map([["unknown", "#39424f"], ["empty", "#7d8da3"]]);
const drawn = new Map();

/** The room on show, and the stretch of its timeline that is picked: { start, end } in Unix seconds. */
export const chosen = { room: null, stretch: null };

export const $ = (id) => document.getElementById(id);
export const percent = (share) => `${Math.round(100 * share)}%`;

export function colour(label) {
  if (!colours.has(label)) colours.set(label, PALETTE[(colours.size - 2) % PALETTE.length]);
  return colours.get(label);
}

export function make(tag, { style, ...properties } = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  Object.assign(element.style, style);
  element.append(...children);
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

export function request(path, fields) {
  return fetch(`api/${path}`, {
    method: fields ? "POST" : "GET",
    body: fields && JSON.stringify(fields),
    // The token rides in the link's fragment, which browsers send to no server.
    headers: { "X-Csi-Sense-Token": encodeURIComponent(location.hash.slice(1)) || "none" },
    signal: AbortSignal.timeout(15000),
  });
}
