// The room's labels, with their takes, and the ways to tidy them.

import { change } from "./changes.js";
import { $, colour, fill, make, request } from "./shared.js";

const RESULT = "labels-result";
let listed = { taught: [], lacks_defaults: false };
let listedFor = null;

const total = (takes) => Math.round(takes.reduce((sum, take) => sum + take.seconds, 0));
const amount = (takes) => `${total(takes)} s in ${takes.length} ${takes.length === 1 ? "take" : "takes"}`;
const when = (take) => new Date(1000 * take.taught_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
const button = (text, onclick, ariaLabel = null) => make("button", { type: "button", onclick, ariaLabel }, text);
const ask = (question, action, fields) => confirm(question) && change(action, fields, RESULT);

export function showLabels({ name, labels, profile }) {
  const wanted = JSON.stringify([name, profile.revision, profile.seconds]);
  if (listedFor !== wanted) fetchLabels(wanted);
  $("bring-back").hidden = !listed.lacks_defaults;
  const opened = [...$("label-list").querySelectorAll("[open]")].map((row) => row.dataset.label);
  fill("label-list", [labels, listed], () => {
    const defaults = labels.filter((label) => !(label in profile.seconds));
    const rows = [...listed.taught.map((each) => taughtRow(each, labels)), ...defaults.map(defaultRow)];
    for (const row of rows) row.open = opened.includes(row.dataset.label);
    return rows;
  });
}

async function fetchLabels(wanted) {
  listedFor = wanted;
  const response = await request("labels", {}).catch(() => null);
  const answer = response?.ok ? await response.json() : { taught: [], lacks_defaults: false };
  if (listedFor !== wanted) return;
  listed = answer;
  // A damaged profile is refused for good, but a dashboard that did not answer may do so later.
  if (!response) listedFor = null;
}

function row(label, className, kind, about, ...children) {
  const swatch = make("i", { style: { borderColor: colour(label), background: className === "taught-label" ? colour(label) : "none" } });
  const summary = make("summary", {}, swatch, make("span", { className: "label-name" }, label), make("span", { className: "chip" }, kind), make("span", { className: "hint" }, about));
  const details = make("details", { className }, summary, ...children);
  details.dataset.label = label;
  return details;
}

function defaultRow(label) {
  const remove = () => ask(`Remove the default class "${label}"? The sensor will no longer say it.`, "remove", { labels: [label] });
  const actions = label === "empty" ? [] : [button("Remove", remove)];
  const about = make("p", { className: "hint" }, "Learnt in other rooms. Teach it to add takes of your own.");
  return row(label, "default-label", "default", "", about, make("p", { className: "row" }, ...actions));
}

function taughtRow({ label, takes, not_person: isThing }, labels) {
  const remove = () => ask(`Remove "${label}", with its ${amount(takes)}?`, "remove", { labels: [label] });
  const mark = () => change(isThing ? "person" : "not-person", { labels: [label] }, RESULT);
  const marking = ["empty", "walking"].includes(label) ? [] : [button(isThing ? "It is a person" : "It is not a person", mark)];
  return row(
    label,
    "taught-label",
    isThing ? "not a person" : "taught",
    `${amount(takes)}, last ${when(takes.at(-1))}`,
    make("ul", {}, ...takes.map((take) => takeRow(label, take))),
    renaming(label),
    merging(label, labels.filter((other) => other !== label)),
    make("p", { className: "row" }, ...marking, button("Remove", remove)),
  );
}

function takeRow(label, take) {
  const about = `${total([take])} s, ${when(take)}`;
  const remove = () => ask(`Remove this take of "${label}" (${about})?`, "remove", { labels: [label], take: take.id });
  const source = make("span", { className: "hint" }, `${take.origin}; ${take.link}`);
  return make("li", {}, make("span", {}, about, make("br"), source), button("✕", remove, `Remove the take of ${about}`));
}

function form(control, text, submit) {
  const onsubmit = (event) => (event.preventDefault(), submit(control.value));
  return make("form", { className: "row", onsubmit }, control, make("button", {}, text));
}

function renaming(label) {
  const name = make("input", { required: true, maxLength: 64, autocapitalize: "none", placeholder: "new name", ariaLabel: `New name for ${label}` });
  return form(name, "Rename", (to) => change("rename", { labels: [label, to] }, RESULT));
}

function merging(label, others) {
  const options = [make("option", { value: "" }, "into…"), ...others.map((value) => make("option", { value }, value))];
  const into = make("select", { required: true, ariaLabel: `Merge ${label} into` }, ...options);
  return form(into, "Merge", (to) => ask(`Move the takes of "${label}" to "${to}"?`, "merge", { labels: [label, to] }));
}

$("bring-back").onclick = () => change("defaults", {}, RESULT);
