import { byId, say } from "./dom.js";
import { COMPILING } from "./health.js";
import { dismissNotice, isSettled, notify } from "./notice.js";
import { connect, LOST } from "./server.js";

// For each mode, the words of the button that saves a doubtful sitting, and what it would do.
const SAVING = {
  new: (name) => [`Enrol ${name} all the same`, `Saving enrols ${name} as a new person.`],
  add: (name) => [`Add to ${name} all the same`, `Saving adds this sitting to the enrolment of ${name}.`],
  replace: (name) => [`Replace ${name} all the same`, `Saving replaces the enrolment of ${name}, for good.`],
  colleague: () => ["Keep it all the same", "Saving keeps this colleague's gaze, without a name."],
};

const stage = byId("stage");
let advice = ""; // the sitting's own
let busy = false;
let isSetUp = true;

/** Leads one person through a sitting. The server decides what is shown. True once it is saved. */
export async function sit(request) {
  if (!isSettled() || busy) return false;
  busy = true;
  dismissNotice();
  await openStage({ hasProgress: true });
  const saved = await new Promise((settle) => conduct(request, settle));
  busy = false;
  return saved;
}

function conduct(request, settle) {
  const socket = connect("sitting");
  const listening = new AbortController();
  const on = (target, type, listener) =>
    target.addEventListener(type, listener, { signal: listening.signal });
  let pages = [""];
  let page = 0;
  let saving = false;

  function turn() {
    byId("passage").textContent = pages[page++ % pages.length];
  }
  function end(state, title, lines) {
    listening.abort();
    socket.close();
    setStage(false);
    notify(state, title, lines);
    settle(state === "verified");
  }
  // The server saves on this word alone, and from then on nothing offers to take it back.
  function save() {
    saving = true;
    notify("offline", "Saving", []);
    socket.send("save");
  }
  const discard = () => end("offline", "Discarded", ["Nothing was saved."]);
  const stop = () => stage.hidden || end("offline", "Stopped", ["Nothing was saved."]);

  on(socket, "open", () => {
    socket.send(JSON.stringify({ ...request, full_screen: document.fullscreenElement !== null }));
  });
  on(socket, "message", ({ data }) => {
    const message = JSON.parse(data);
    const { outcome, lines } = message;
    if (message.type === "pages") {
      pages = message.pages;
      turn();
    } else if (message.type === "recording") {
      showRecording(message);
    } else if (outcome === "ready") {
      setStage(false);
      const [verb, effect] = SAVING[request.mode](request.name);
      if (lines.length) notify("unsure", "Not saved yet", [effect, ...lines], { save, verb, discard });
      else save();
    } else if (outcome === "saved") {
      end("verified", "Saved", isSetUp ? lines : [...lines, "[Set up](#setup) shows what is next."]);
    } else {
      end("rejected", "Nothing was saved", lines);
    }
  });
  on(socket, "close", () => {
    const title = saving ? "It may not have been saved" : "Nothing was saved";
    end("rejected", title, ["The server stopped during the sitting."]);
  });
  // On the document, since a button that is hidden for the dots takes the focus with it.
  on(document, "keydown", (event) => {
    if (event.key === " " && !stage.hidden && event.target !== byId("stop")) {
      event.preventDefault();
      if (!event.repeat) turn();
    }
  });
  on(byId("next-page"), "click", () => {
    turn();
    stage.focus();
  });
  whenLeft(stop, listening.signal);
}

/** A person who cannot see the stage is not doing its tasks. */
export function whenLeft(stop, signal) {
  const on = (target, type, listener) => target.addEventListener(type, listener, { signal });
  on(document, "keydown", ({ key }) => key === "Escape" && stop());
  on(document, "fullscreenchange", () => document.fullscreenElement || stop());
  on(document, "visibilitychange", () => document.hidden && stop());
  on(window, "hashchange", stop);
  on(byId("stop"), "click", stop);
}

export async function openStage({ hasProgress }) {
  setStage(true);
  byId("progress").hidden = !hasProgress;
  // Without the whole screen a dot's place is not known in degrees, and the server allows for it.
  await document.documentElement.requestFullscreen?.().catch(() => {});
}

export function showDot([x, y]) {
  byId("dot").hidden = false;
  Object.assign(byId("dot").style, { left: `${100 * x}%`, top: `${100 * y}%` });
  say("instruction", "Follow the dot");
}

/** The stage hides the banners, so it says the same. */
export function showOnStage(status) {
  isSetUp = status?.tasks.agent.done ?? isSetUp;
  if (!stage.hidden) say("advice", !status ? LOST : status.compiling ? COMPILING : advice);
}

export function setStage(open) {
  stage.hidden = !open;
  for (const behind of document.querySelectorAll("header, #health, main")) behind.hidden = open;
  if (open) {
    byId("passage").hidden = byId("dot").hidden = byId("next-page").hidden = true;
    byId("progress").value = 0;
    say("advice", (advice = ""));
    say("instruction", "Getting ready");
    stage.focus();
  } else if (document.fullscreenElement) {
    document.exitFullscreen().catch(() => {}); // it may be on its way out already
  }
}

function showRecording(view) {
  const { checking, usable_s, needed_s, dot } = view;
  byId("passage").hidden = byId("next-page").hidden = dot !== null;
  byId("dot").hidden = dot === null;
  Object.assign(byId("progress"), { max: needed_s, value: usable_s });
  if (dot) showDot(dot);
  else say("instruction", checking ? "Read on, for the final check" : "Read at your own pace");
  say("advice", (advice = view.advice ?? ""));
}

/** What a form should say before a sitting starts. */
export function hindrances(status) {
  const { tracker, lock } = status?.tasks ?? {};
  return [
    tracker?.state === "no gaze" && "No gaze is arriving yet: see [Set up](#setup).",
    (lock?.done || lock?.state === "failing") &&
      "The lock is on, and a new person would set it off. While you are verified, pause it " +
        "with `gazeward snooze`.",
  ]
    .filter(Boolean)
    .join(" ");
}
