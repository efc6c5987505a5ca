import { plot } from "./chart.js";
import { byId, connect, element, say } from "./dom.js";

const LEASE_MS = 1000; // the server speaks four times in this
const ANYONE = "*"; // no user's name
const SYMBOLS = { verified: "✓", rejected: "✕", unsure: "?", absent: "○", offline: "–" };
const SILENT = {
  event: { state: "offline", user: null, score: null, source: null, confidence: 0, quality: {} },
  explanation: "This page has lost `gazeward ui`. Start that again, and open the address it prints.",
  similarities: {},
};

let latest = null;
let heardMs = 0;
let offered = "";

/** Shows the agent's state from now on, and tells `onUsers` who is enrolled. */
export function followStatus(onUsers) {
  const socket = connect("status");
  socket.onmessage = ({ data }) => {
    [latest, heardMs] = [JSON.parse(data), performance.now()];
    onUsers(latest.users);
    render();
  };
  // No second attempt: once the server has gone, anyone may be listening on its port.
  socket.onclose = () => {
    heardMs = -Infinity;
    render();
  };
  setInterval(() => latest && !isFresh() && render(), LEASE_MS / 4);
  document.addEventListener("visibilitychange", render);
  byId("expected").addEventListener("change", expect);
}

/** Two clocks, as one can be set back and the other stands still while the computer sleeps. */
const isFresh = () =>
  latest !== null &&
  Math.abs(Date.now() - 1000 * latest.sent) < LEASE_MS &&
  performance.now() - heardMs < LEASE_MS;

function render() {
  const status = isFresh() ? latest : SILENT;
  const { event } = status;
  byId("verdict").dataset.state = event.state;
  say("symbol", SYMBOLS[event.state]);
  const notLive = event.source && event.source !== "live" ? ` (${event.source} gaze)` : "";
  say("headline", headline(event) + notLive);
  say("explanation", status.explanation);
  showSignal(event);
  showFeatures(status.similarities);
  offerUsers(latest?.users ?? [], event);
  plot(event);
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
  const chosen = anyone ? ANYONE : (user ?? "");
  const offer = JSON.stringify([users, chosen]);
  if (offer === offered) return; // an open list must not close under the pointer
  offered = offer;
  const names = new Set(user && !anyone ? [...users, user] : users);
  select.replaceChildren(
    new Option("Nobody", ""),
    new Option("Anyone enrolled", ANYONE),
    ...[...names].map((name) => new Option(name, name)),
  );
  select.value = chosen;
}

async function expect({ target }) {
  const anyone = target.value === ANYONE;
  const body = JSON.stringify({ user: (!anyone && target.value) || null, anyone });
  const problem = await fetch("expect", { method: "POST", body, referrerPolicy: "origin" }).then(
    (response) => response.text(),
    () => SILENT.explanation,
  );
  say("expect-error", problem);
  offered = "";
}
