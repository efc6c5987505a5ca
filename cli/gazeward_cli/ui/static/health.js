import { byId, say } from "./dom.js";
import { LOST } from "./server.js";

export const COMPILING =
  "Compiling, which happens once after an install or an upgrade. It takes up to a minute.";

/** The strip, which stays in sight, and the banners above every view. */
export function showHealth(status) {
  for (const part of ["tracker", "agent", "lock"]) {
    const task = status?.tasks[part];
    byId(`${part}-health`).dataset.state = !task ? "offline" : task.done ? "verified" : "unsure";
    say(`${part}-state`, task?.state ?? "unknown");
  }
  say("lost", status ? "" : LOST);
  say("compiling", status?.compiling ? COMPILING : "");
  byId("views").classList.toggle("stale", !status);
}
