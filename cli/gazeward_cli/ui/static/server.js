export const LOST = "This page has lost its server. Run `gazeward ui`, and open the address it prints.";
const LEASE_MS = 1000; // the server speaks about twice in this
const RETRY_MS = 3000;

let latest = null;
let heardMs = 0;
let gone = false; // for good: once the server has gone, anyone may be listening on its port

export const connect = (path) =>
  new WebSocket(new URL(path, location.href).href.replace("http", "ws"));

/** A GET, or with `content` a POST. A refusal is thrown, with a message for the person. */
export async function ask(path, content) {
  if (gone) throw new Error(LOST);
  const post = content && { method: "POST", body: JSON.stringify(content) };
  const response = await fetch(path, { ...post, referrerPolicy: "origin" }).catch(() => null);
  if (!response?.ok) throw new Error(response ? await response.text() : LOST);
  return response.json();
}

/** Calls `onStatus` about twice a second: with the present, or null while that is unknown. */
export function followStatus(onStatus) {
  const socket = connect("status");
  const report = () => (latest || gone) && onStatus(isFresh() ? latest : null);
  socket.onmessage = ({ data }) => {
    [latest, heardMs] = [JSON.parse(data), performance.now()];
    report();
  };
  socket.onclose = () => {
    gone = true;
    report();
  };
  setInterval(() => isFresh() || report(), LEASE_MS / 4);
  document.addEventListener("visibilitychange", report);
}

/** Two clocks, as one can be set back and the other stands still while the computer sleeps. */
const isFresh = () =>
  !gone &&
  latest !== null &&
  Math.abs(Date.now() - 1000 * latest.sent) < LEASE_MS &&
  performance.now() - heardMs < LEASE_MS;

/** For a view's `update`: asks for `path` when the stored people change, or after a refusal. */
export function following(path, onAnswer, onRefusal) {
  let asked = null;
  let busy = false;
  return (status) => {
    if (!status || busy || status.revision === asked) return;
    [asked, busy] = [status.revision, true];
    ask(path)
      .then(onAnswer, ({ message }) => {
        onRefusal(message);
        setTimeout(() => (asked = null), RETRY_MS);
      })
      .finally(() => (busy = false));
  };
}
