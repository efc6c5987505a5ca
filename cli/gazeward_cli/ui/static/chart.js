import { byId } from "./dom.js";

const SPAN_S = 120; // also the width of the chart's own coordinates
const STEP_S = 0.2;
const GAP_S = 2; // nothing is drawn across a time when the page was not told

let history = [];
let subject = null; // one person's past must not show under another's name

/** Adds the present to the chart of confidence, and to the strip of states under it. */
export function plot({ state, confidence, user }) {
  const now = Date.now() / 1000;
  if (user && user !== subject) [history, subject] = [[], user];
  history = history.filter(({ time }) => time > now - SPAN_S && time <= now);
  const last = history.at(-1);
  if (last?.state === state && now - last.time < STEP_S) return;
  history.push({ time: now, state, confidence });

  let curve = "";
  const strips = {};
  history.forEach((point, index) => {
    const before = history[index - 1];
    if (!before || point.time - before.time > GAP_S) return;
    const [x0, x1] = [before, point].map(({ time }) => (SPAN_S + time - now).toFixed(2));
    const [y0, y1] = [before, point].map((each) => (100 - 100 * each.confidence).toFixed(1));
    strips[before.state] = `${strips[before.state] ?? ""}M${x0} 0H${x1}V1H${x0}z`;
    if (hasEye(before) && hasEye(point)) curve += `M${x0} ${y0}L${x1} ${y1}`;
  });
  byId("curve").setAttribute("d", curve);
  byId("states").replaceChildren(...Object.entries(strips).map(strip));
}

const hasEye = ({ state }) => state !== "offline" && state !== "absent";

function strip([state, outline]) {
  const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
  path.dataset.state = state;
  path.setAttribute("d", outline);
  return path;
}
