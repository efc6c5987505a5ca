// Show Ada's records only while she is at the tracker. For Linux and the default ipc:// endpoint.
//   npm install && node subscribe.js
import { uptime } from "node:os";
import { decode } from "@msgpack/msgpack";
import { Subscriber } from "zeromq";

const home = process.env.GAZEWARD_HOME || `${process.env.XDG_RUNTIME_DIR}/gazeward`;
const endpoint = process.argv[2] ?? `ipc://${home}/sockets/events`;

// CLOCK_BOOTTIME, which Linux rounds down to 10 ms here. Date.now() can be set, and
// performance.now() stands still while the machine sleeps.
const now = () => uptime() + 0.01;

let latest, shown;

function render() {
  const age = latest ? now() - latest.sent_s : Infinity;
  const holds = age > -0.05 && age < Math.min(latest?.valid_for_s, 2);
  const show = holds && latest.state === "verified" && latest.user === "ada";
  if (show !== shown) console.log(show ? "show" : "hide");
  shown = show;
}

function accept(payload) {
  let event;
  try {
    event = decode(payload);
  } catch {
    return;
  }
  if (event?.v !== 1) return;
  if (event.run_id === latest?.run_id && event.seq <= latest.seq) return;
  latest = event;
}

const socket = new Subscriber();
socket.connect(endpoint);
socket.subscribe("identity");
setInterval(render, 100); // a dead agent sends nothing, so the lease needs a timer
for await (const [, payload] of socket) {
  accept(payload);
  render();
}
