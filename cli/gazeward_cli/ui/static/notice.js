import { byId, paragraphs, say, verbatim } from "./dom.js";
import { ask } from "./server.js";

// The card below the views, which tells what came of the latest action.

const card = byId("notice");
let waiting = false; // for a choice, which no other notice and no change of view may displace

/** With `choices.save`, its `verb` and `choices.discard`, the card stays until one is pressed. */
export function notify(state, title, lines, choices = {}) {
  card.hidden = false;
  card.dataset.state = state;
  say("notice-title", title, verbatim);
  byId("notice-lines").replaceChildren(...paragraphs(lines));
  waiting = Boolean(choices.save);
  // What waits was settled when its sitting began, so no form may seem to change it.
  for (const form of document.forms) form.inert = waiting;
  byId("notice-choices").hidden = !waiting;
  byId("notice-close").hidden = waiting;
  say("notice-save", choices.verb ?? "", verbatim);
  byId("notice-save").onclick = choices.save;
  byId("notice-discard").onclick = choices.discard;
  byId("notice-title").focus();
}

export function dismissNotice() {
  if (!waiting) card.hidden = true;
}

/** Whether something new may begin. If not, it leads the person to the choice that is open. */
export function isSettled() {
  if (waiting) byId("notice-title").focus();
  return !waiting;
}

/** Posts, and shows the lines that come back under `title`. */
export async function act(path, content, title) {
  dismissNotice();
  await ask(path, content).then(
    (lines) => isSettled() && notify("verified", title, lines),
    ({ message }) => isSettled() && notify("rejected", "That did not work", [message]),
  );
}

byId("notice-close").onclick = () => {
  dismissNotice();
  byId("views").focus();
};
addEventListener("beforeunload", (event) => waiting && event.preventDefault());
