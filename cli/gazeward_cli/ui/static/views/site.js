import { agrees, byId, element, paragraphs, prose, say } from "../dom.js";
import { act, isSettled, notify } from "../notice.js";
import { following } from "../server.js";
import { hindrances, sit } from "../sitting.js";

const WAY_BACK = "The present colleagues are kept as a way back, and any earlier ones are erased.";

const refresh = following("site", show, (message) => {
  byId("site-state").replaceChildren(...paragraphs([message]));
  byId("site-card").dataset.state = "rejected";
  byId("site-same").replaceChildren();
  byId("site-clear").hidden = false; // which is the remedy for a damaged file
});

export function update(status) {
  refresh(status);
  say("site-hindrances", hindrances(status));
}

function show({ findings, people, needed, has_gaze: hasGaze, unsettled }) {
  byId("site-state").replaceChildren(...findings.map(paragraph));
  const isWell = findings.every(({ result }) => result === "ok");
  byId("site-card").dataset.state = isWell ? "verified" : "unsure";
  Object.assign(byId("site-progress"), { max: needed, value: people, hidden: people >= needed });
  byId("site-same").replaceChildren(...unsettled.map(sameButton));
  byId("site-clear").hidden = !hasGaze;
}

const paragraph = ({ result, detail, remedy }) =>
  element("p", {}, result === "ok" ? detail : element("strong", {}, detail), " ", ...prose(remedy));

function sameButton(name) {
  const lines = ["They stop counting as a look-alike. Somebody else would then get in more easily."];
  const onclick = async () => {
    const question = `Are the colleagues who score like ${name} the same person?`;
    if (isSettled() && (await agrees(question, [...lines, WAY_BACK], "Yes, the same"))) {
      act("site/same", { name }, "Settled");
    }
  };
  return element("button", { onclick }, `That gaze is from ${name}`);
}

byId("site-folder-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const confirmed = !byId("site-clear").hidden;
  const question = "Replace any colleagues that came from files?";
  if (!isSettled() || (confirmed && !(await agrees(question, [WAY_BACK], "Replace")))) return;
  byId("site-read").disabled = true;
  const reading = act("site/folder", { path: byId("site-folder").value, confirmed }, "Read");
  notify("unsure", "Reading the folder", ["It takes about a second for each recording."]);
  await reading;
  byId("site-read").disabled = false;
});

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
