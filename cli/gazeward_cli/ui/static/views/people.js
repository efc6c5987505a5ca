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
    table.tBodies[0].rows[index].querySelector(".present").hidden = name !== there;
  });
}

function draw(rows) {
  drawn = JSON.stringify(rows);
  const focused = table.contains(document.activeElement) && document.activeElement.ariaLabel;
  table.tBodies[0].replaceChildren(...rows.map(row));
  [...table.querySelectorAll(".button, button")].find((each) => each.ariaLabel === focused)?.focus();
  table.hidden = rows.length === 0;
  byId("no-people").hidden = rows.length > 0;
}

function row({ name, quality, advice = [], age_days, fitness, streams = [], keep_fresh }) {
  const cell = (...children) => element("td", {}, ...children);
  const small = (...lines) => lines.filter(Boolean).map((line) => element("small", {}, line));
  const noise = fitness?.noise_deg != null && `noise ${fitness.noise_deg.toFixed(3)}°`;
  const gaze = fitness ? `${fitness.usable_s.toFixed(0)} s usable` : "–";
  const state = !quality ? "offline" : !fitness ? "rejected" : advice.length ? "unsure" : "verified";
  const button = (verb, onclick) => element("button", { onclick, ariaLabel: `${verb} ${name}` }, verb);
  const href = `#enrol/${encodeURIComponent(name)}`;
  const add = { href, className: "button", ariaLabel: `Add a sitting for ${name}` };
  return element(
    "tr",
    {},
    element("th", { scope: "row" }, name, " ", badge("verified", "Here now", "present")),
    cell(age(age_days), ...small(keep_fresh && "kept fresh")),
    cell([gaze, noise].filter(Boolean).join(", "), ...small(...streams)),
    cell(badge(state, quality ?? "Measuring"), ...paragraphs(advice)),
    cell(
      element(
        "div",
        { className: "actions" },
        ...(quality && !fitness
          ? []
          : [element("a", add, "Add a sitting"), button("Export", () => exportOne(name))]),
        button("Remove", () => remove(name)),
      ),
    ),
  );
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
