import { agrees, byId, element, paragraphs, say } from "../dom.js";
import { act, isSettled } from "../notice.js";
import { following } from "../server.js";

const table = byId("people");
let details = new Map(); // by name; they come later than the names, which need no model
let drawn = null;
let latest = null;

const refresh = following(
  "people",
  (rows) => {
    details = new Map(rows.map((row) => [row.name, row]));
    say("people-error", "");
  },
  (message) => say("people-error", message),
);

export function update(status) {
  refresh(status);
  latest = status ?? latest;
  const users = latest?.users ?? [];
  const rows = users.map((name) => details.get(name) ?? { name });
  if (JSON.stringify(rows) !== drawn) draw(rows);
  const there = status?.event.state === "verified" ? status.event.user : null;
  users.forEach((name, index) => {
    table.tBodies[index].querySelector(".present").hidden = name !== there;
  });
}

function draw(rows) {
  drawn = JSON.stringify(rows);
  const focused = table.contains(document.activeElement) && document.activeElement.ariaLabel;
  table.replaceChildren(table.tHead, ...rows.map(person));
  [...table.querySelectorAll("a, button")].find((each) => each.ariaLabel === focused)?.focus();
  table.hidden = rows.length === 0;
  byId("no-people").hidden = rows.length > 0;
}

/** A group of rows: the facts, and under them any advice. */
function person({ name, quality, advice = [], age_days, fitness, streams = [], keep_fresh }) {
  const cell = (...children) => element("td", {}, ...children);
  const small = (line) => element("small", {}, line);
  const isDamaged = Boolean(quality && !fitness);
  const gaze = [fitness ? `${fitness.usable_s.toFixed(0)} s usable` : "–"];
  if (fitness?.noise_deg != null) gaze.push(`noise ${fitness.noise_deg.toFixed(3)}°`);
  const state = isDamaged ? "rejected" : advice.length ? "unsure" : "verified";
  const facts = element(
    "tr",
    {},
    element("th", { scope: "row" }, name, " ", badge("verified", "Here now", "present")),
    cell(age(age_days), keep_fresh ? small("kept fresh") : ""),
    cell(gaze.join(", "), ...streams.map(small)),
    cell(quality ? badge(state, quality) : badge("offline", "Measuring")),
    cell(element("div", { className: "actions" }, ...actions(name, isDamaged))),
  );
  const notes = element("tr", {}, cell(), element("td", { colSpan: 4 }, ...paragraphs(advice)));
  return element("tbody", {}, facts, ...(advice.length ? [notes] : []));
}

function actions(name, isDamaged) {
  const button = (verb, action) =>
    element("button", { onclick: () => action(name), ariaLabel: `${verb} ${name}` }, verb);
  const href = `#enrol/${encodeURIComponent(name)}`;
  const ariaLabel = `Add a sitting for ${name}`;
  const add = element("a", { href, ariaLabel, className: "button" }, "Add a sitting");
  return [...(isDamaged ? [] : [add, button("Export", exportOne)]), button("Remove", remove)];
}

function badge(state, text, kind = "") {
  const made = element("span", { className: `badge ${kind}` }, text);
  made.dataset.state = state;
  return made;
}

const age = (days) =>
  days == null ? "–" : new Intl.RelativeTimeFormat("en", { numeric: "auto" }).format(-days, "day");

const exportOne = (name) => isSettled() && act("people/export", { name }, "Exported");

async function remove(name) {
  const lines = ["Their gaze is erased, and cannot be brought back."];
  const { event, tasks, users } = latest;
  if (tasks.lock.state !== "off" && (event.anyone ? users.length === 1 : event.user === name)) {
    lines.push("Nobody could then be verified, so the screen would keep locking.");
  }
  if (isSettled() && (await agrees(`Remove ${name}?`, lines, "Remove"))) {
    act("people/remove", { name }, "Removed");
  }
}
