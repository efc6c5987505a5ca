import { byId, connect, element, prose, say, showView } from "./dom.js";

const OUTCOMES = {
  saved: { title: "Saved", state: "verified", close: "Done" },
  doubtful: { title: "Not saved yet", state: "unsure", close: "Discard" },
  failed: { title: "Nothing was saved", state: "rejected", close: "Back" },
};
const LOST = { outcome: "failed", lines: ["This page has lost `gazeward ui`. Start again."] };

const stage = byId("stage");

/** Leads one person through a sitting. The server decides what is shown; `leave` ends it all. */
export async function sit(request, leave) {
  setStage(true);
  // Without the whole screen a dot's place is not known in degrees, and the server allows for it.
  await document.documentElement.requestFullscreen?.().catch(() => {});
  const socket = connect("sitting");
  const listening = new AbortController();
  const on = (target, type, listener) =>
    target.addEventListener(type, listener, { signal: listening.signal });
  let pages = [""];
  let page = 0;
  let ended = false;

  function turn() {
    byId("passage").textContent = pages[page++ % pages.length];
  }
  function stop() {
    listening.abort();
    socket.close();
    setStage(false);
    leave();
  }

  on(socket, "open", () => {
    socket.send(JSON.stringify({ ...request, full_screen: document.fullscreenElement !== null }));
  });
  on(socket, "message", ({ data }) => {
    const message = JSON.parse(data);
    if (message.type === "pages") {
      pages = message.pages;
      turn();
    } else if (message.type === "recording") {
      showRecording(message);
    } else {
      ended = message.outcome !== "doubtful";
      showOutcome(message);
    }
  });
  on(socket, "close", () => ended || showOutcome(LOST));
  on(stage, "keydown", (event) => {
    if (event.key === "Escape") stop();
    if (event.key === " " && event.target === stage && !event.repeat) turn();
  });
  // A person who cannot see the stage is not doing its tasks.
  on(document, "fullscreenchange", () => !document.fullscreenElement && !stage.hidden && stop());
  on(document, "visibilitychange", () => document.hidden && !stage.hidden && stop());
  on(window, "hashchange", stop);
  on(byId("next-page"), "click", turn);
  on(byId("stop"), "click", stop);
  on(byId("outcome-close"), "click", stop);
  on(byId("outcome-save"), "click", () => socket.send("save"));
}

function setStage(open) {
  stage.hidden = !open;
  for (const behind of document.querySelectorAll("header, main")) behind.hidden = open;
  if (open) {
    byId("passage").hidden = byId("dot").hidden = byId("next-page").hidden = true;
    byId("progress").value = 0;
    say("advice", "");
    say("instruction", "Getting ready");
    stage.focus();
  } else if (document.fullscreenElement) {
    document.exitFullscreen();
  }
}

function showRecording({ checking, usable_s, needed_s, advice, dot }) {
  byId("passage").hidden = byId("next-page").hidden = dot !== null;
  byId("dot").hidden = dot === null;
  if (dot) Object.assign(byId("dot").style, { left: `${100 * dot[0]}%`, top: `${100 * dot[1]}%` });
  Object.assign(byId("progress"), { max: needed_s, value: usable_s });
  const reading = checking ? "Read on, for the final check" : "Read at your own pace";
  say("instruction", dot ? "Follow the dot" : reading);
  say("advice", advice ?? "");
}

function showOutcome({ outcome, lines }) {
  const { title, state, close } = OUTCOMES[outcome];
  setStage(false);
  showView("outcome");
  byId("outcome").dataset.state = state;
  byId("outcome-lines").replaceChildren(...lines.map((line) => element("p", {}, ...prose(line))));
  byId("outcome-save").hidden = outcome !== "doubtful";
  say("outcome-close", close);
  say("outcome-title", title);
  byId("outcome-title").focus();
}
