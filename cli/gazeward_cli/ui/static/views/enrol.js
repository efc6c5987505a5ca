import { byId, say, verbatim } from "../dom.js";
import { ask } from "../server.js";
import { hindrances, sit } from "../sitting.js";

const form = byId("enrol-form");
const field = byId("name");
let checked = null; // what the server says of the name in the field, if that is a good one
let revision = null;

export function enter(name) {
  if (name) {
    form.reset();
    field.value = name;
  }
  check();
  field.focus();
}

export function update(status) {
  say("enrol-hindrances", hindrances(status));
  if (status && status.revision !== revision) {
    revision = status.revision;
    check();
  }
}

const typed = () => field.value.trim();
const mode = () => (checked?.enrolled ? form.elements.mode.value : "new");

/** An empty field is a fault only once somebody tries to start with it. */
async function check({ starting = false } = {}) {
  const name = typed();
  let [found, problem] = [null, starting ? "Give a name." : ""];
  if (name) {
    [found, problem] = await ask("name", { name }).then(
      (answer) => [answer, ""],
      ({ message }) => [null, message],
    );
  }
  if (name !== typed()) return false;
  checked = found;
  say("name-error", problem, verbatim);
  field.ariaInvalid = problem ? "true" : null;
  offer();
  return found !== null;
}

function offer() {
  const show = (id, shown) => (byId(id).hidden = byId(id).disabled = !shown);
  show("existing", checked?.enrolled);
  show("replacing", mode() === "replace");
  show("namesake", checked?.namesakes.length);
  say("namesake-text", checked?.namesakes.join(" ") ?? "", verbatim);
}

field.addEventListener("input", () => {
  // Agreeing to something for one person is not agreeing to it for another.
  for (const box of form.querySelectorAll("[name=confirmed]")) box.checked = false;
  check();
});
form.addEventListener("change", offer);

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const offered = checked?.enrolled;
  if (!(await check({ starting: true }))) return field.focus();
  // Enter can come before the answer, and then the choice of adding or replacing is yet unseen.
  if ((checked.enrolled && !offered) || !form.reportValidity()) return;
  const confirmed = new FormData(form).has("confirmed");
  if (await sit({ mode: mode(), name: checked.name, confirmed })) {
    form.reset();
    check();
  }
});
