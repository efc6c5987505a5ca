import { byId, element, say, verbatim } from "../dom.js";
import { act, isSettled } from "../notice.js";
import { ask } from "../server.js";

// Each kind of interval takes the colour that Status gives its state.
const STATES = {
  verified: "verified",
  stranger: "rejected",
  fake: "rejected",
  unknown: "unsure",
  empty: "absent",
  unwatched: "offline",
};

const table = byId("history");
const period = () => ({ since: byId("period").value });
let requests = 0;

export async function enter() {
  const request = ++requests;
  say("history-state", "Reading the log.");
  const found = await ask("history", period()).catch(({ message }) => ({ error: message }));
  if (request === requests) show(found); // a long period may answer after a later, short one
}

function show({ lines = [], left_out, warnings = [], error = "" }) {
  say("history-error", error);
  say("history-warnings", warnings.join(" "), verbatim);
  say("history-state", error ? "" : extent(lines.length, left_out));
  const bodies = [];
  lines.forEach((line, index) => {
    if (line.day !== lines[index - 1]?.day) bodies.push(day(line.day));
    bodies.at(-1).append(row(line));
  });
  table.replaceChildren(table.tHead, ...bodies);
  table.hidden = lines.length === 0;
}

function extent(shown, leftOut) {
  if (!shown) return "Nothing is logged for this period. [The agent](#setup) notes who is here.";
  const now = new Date().toLocaleTimeString("en-GB");
  const more = leftOut ? ` Earlier rows, which only the CSV has: ${leftOut}.` : "";
  return `Newest first, as of ${now}. The latest interval may lack up to 30 s.${more}`;
}

const day = (name) =>
  element("tbody", {}, element("tr", {}, element("th", { scope: "rowgroup", colSpan: 3 }, name)));

function row({ start, end, length, text, seat }) {
  const cells = [end ? `${start} to ${end}` : start, length, text];
  const made = element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
  if (seat) made.dataset.state = STATES[seat];
  return made;
}

byId("period").onchange = byId("history-refresh").onclick = enter;
byId("history-save").onclick = () => isSettled() && act("history/save", period(), "Saved");
