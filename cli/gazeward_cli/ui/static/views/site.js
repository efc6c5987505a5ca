import { agrees, byId, say } from "../dom.js";
import { act, isSettled } from "../notice.js";
import { following } from "../server.js";
import { hindrances, sit } from "../sitting.js";

const refresh = following("site", show, (message) => {
  say("site-state", message);
  byId("site-card").dataset.state = "rejected";
  byId("site-clear").hidden = false; // which is the remedy for a damaged file
});

export function update(status) {
  refresh(status);
  say("site-hindrances", hindrances(status));
}

function show({ text, people, needed, enrolled, colleagues }) {
  say("site-state", text);
  if (people >= needed) byId("site-card").dataset.state = "verified";
  else delete byId("site-card").dataset.state;
  Object.assign(byId("site-progress"), { max: needed, value: people });
  say("site-counts", `Enrolled: ${enrolled}. Recorded colleagues: ${colleagues}.`);
  byId("site-clear").hidden = colleagues === 0;
}

byId("site-form").addEventListener("submit", (event) => {
  event.preventDefault();
  if (!isSettled()) return;
  event.target.reset(); // the next colleague agrees for themselves
  sit({ mode: "colleague" });
});

byId("site-clear").addEventListener("click", async () => {
  const lines = ["It cannot be brought back. Enrolments stay."];
  if (isSettled() && (await agrees("Erase every colleague's gaze?", lines, "Erase"))) {
    act("site/clear", {}, "Erased");
  }
});
