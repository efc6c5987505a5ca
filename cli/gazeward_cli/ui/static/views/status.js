import { plot } from "../chart.js";
import { byId, element, say, verbatim } from "../dom.js";
import { ask } from "../server.js";

const ANYONE = "*"; // no user's name
const SYMBOLS = { verified: "✓", rejected: "✕", unsure: "?", absent: "○", offline: "–" };
const SILENT = {
  event: { state: "offline", user: null, score: null, source: null, confidence: 0, quality: {} },
  explanation: "The present state is not known.",
  similarities: {},
};

let offered = "";
let users = [];
let circumstances = ""; // an error lasts only as long as those in which it arose

export function enter() {
  say("status-error", "");
  offered = ""; // which drops a choice that was not applied
}

export const follow = (status) => plot((status ?? SILENT).event);

export function update(status) {
  const { event, explanation, similarities } = status ?? SILENT;
  users = status?.users ?? users;
  byId("verdict").dataset.state = event.state;
  say("symbol", SYMBOLS[event.state]);
  const notLive = event.source && event.source !== "live" ? ` (${event.source} gaze)` : "";
  say("headline", headline(event) + notLive, verbatim);
  say("explanation", explanation);
  byId("forgive").hidden = event.reason !== "many_tries";
  showSignal(event);
  showFeatures(similarities);
  offerUsers(users, event);
  const now = JSON.stringify([event.run_id, event.user, event.anyone, status?.revision]);
  if (now !== circumstances) say("status-error", "");
  circumstances = now;
}

function headline({ state, user, anyone }) {
  if (state === "verified") return `Verified: ${user}`;
  if (state === "rejected") return anyone ? "Rejected: not an enrolled person" : `Rejected: not ${user}`;
  if (state === "unsure" && anyone) return "Not sure who this is";
  if (state === "unsure") return user ? `Not sure that this is ${user}` : "Nobody is expected";
  return state === "absent" ? "Nobody is there" : "Offline";
}

function showSignal({ state, confidence, evidence_s, quality, source, score }) {
  const show = (id, value, format) =>
    say(id, state === "offline" || value == null ? "–" : format(value));
  // Rounded down, so that it never claims certainty.
  show("confidence", confidence, (share) => `${Math.min(99, Math.floor(100 * share))}%`);
  say("evidence", evidence_s ? `on ${evidence_s.toFixed(0)} s of gaze` : "");
  show("valid", quality.valid_share, (share) => `${(100 * share).toFixed(0)}% of samples`);
  show("noise", quality.noise_deg, (degrees) => `${degrees.toFixed(3)}°`);
  show("saccades", quality.saccades_per_s, (rate) => `${rate.toFixed(1)} a second`);
  show("source", source, String);
  show("score", score, (value) => value.toFixed(2));
}

/** "peak_velocity_x_deg_s" is "Peak velocity x". */
function featureLabel(name) {
  const words = name.replace(/_(ms|deg|deg_s|deg_s2)$/, "").replaceAll("_", " ");
  return words[0].toUpperCase() + words.slice(1);
}

function showFeatures(similarities) {
  const rows = Object.entries(similarities).filter(([, value]) => value !== null);
  const list = byId("features");
  byId("no-features").hidden = rows.length > 0;
  if (list.children.length !== rows.length) {
    const row = () => element("li", {}, element("span"), element("meter"), element("span"));
    list.replaceChildren(...rows.map(row));
  }
  rows.forEach(([name, value], index) => {
    const [label, meter, number] = list.children[index].children;
    label.textContent = meter.ariaLabel = featureLabel(name);
    meter.value = value;
    number.textContent = value.toFixed(2);
  });
}

function offerUsers(users, { user, anyone, run_id }) {
  const select = byId("expected");
  select.disabled = !run_id;
  const chosen = !run_id ? null : anyone ? ANYONE : (user ?? ""); // null leaves it blank
  const offer = JSON.stringify([users, chosen]);
  if (offer === offered) return; // an open list must not close under the pointer
  offered = offer;
  byId("expect").hidden = true;
  const names = new Set(user && !anyone ? [...users, user] : users);
  select.replaceChildren(
    new Option("Nobody", ""),
    new Option("Anyone enrolled", ANYONE),
    ...[...names].map((name) => new Option(name, name)),
  );
  select.value = chosen;
}

async function tellAgent(path, content) {
  say("status-error", "");
  await ask(path, content).catch(({ message }) => say("status-error", message));
  offered = "";
}

function applyChoice() {
  const { value } = byId("expected");
  const anyone = value === ANYONE;
  byId("expected").focus();
  byId("expect").hidden = true;
  tellAgent("expect", { user: (!anyone && value) || null, anyone });
}

// On a closed list each key makes a change, and every choice drops the agent's evidence.
let isTyping = false;
byId("expected").addEventListener("keydown", (event) => {
  isTyping = true;
  setTimeout(() => (isTyping = false));
  if (byId("expect").hidden) return;
  if (event.key === "Escape") offered = "";
  if (event.key === "Enter") {
    event.preventDefault();
    applyChoice();
  }
});
byId("expected").addEventListener("change", () => {
  if (isTyping) byId("expect").hidden = false;
  else applyChoice();
});
byId("expect").addEventListener("click", applyChoice);
byId("forgive").addEventListener("click", () => tellAgent("forgive", {}));
