import { byId } from "../dom.js";
import { dismissNotice, isSettled, notify } from "../notice.js";
import { connect, LOST } from "../server.js";
import { openStage, setStage, showDot, whenLeft } from "../sitting.js";

let offered = "";

export function update(status) {
  const users = status?.users ?? [];
  byId("check-start").disabled = users.length === 0;
  byId("check-nobody").hidden = !status || users.length > 0;
  if (offered === (offered = JSON.stringify(users))) return;
  byId("check-user").replaceChildren(...users.map((name) => new Option(name, name)));
  if (users.includes(status?.event.user)) byId("check-user").value = status.event.user;
}

byId("check-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!isSettled()) return;
  const name = byId("check-user").value;
  dismissNotice();
  await openStage({ hasProgress: false });
  const socket = connect("check");
  const listening = new AbortController();
  const { signal } = listening;

  function end(state, title, text) {
    listening.abort();
    socket.close();
    setStage(false);
    notify(state, title, [text]);
  }
  function hear({ data }) {
    const { dot, passed, text } = JSON.parse(data);
    if (dot) return showDot(dot);
    const time = new Date().toLocaleTimeString();
    const title = `${passed ? "Passed" : "Not passed"} as ${name}, at ${time}`;
    end(passed ? "verified" : "rejected", title, text);
  }
  socket.addEventListener("open", () => socket.send(JSON.stringify({ name })), { signal });
  socket.addEventListener("message", hear, { signal });
  socket.addEventListener("close", () => end("rejected", "Not passed", LOST), { signal });
  whenLeft(() => end("offline", "Not passed", "The check was stopped."), signal);
});
