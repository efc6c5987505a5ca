import { byId, showView } from "./dom.js";
import { sit } from "./sitting.js";
import { followStatus } from "./status.js";

const VIEWS = ["status", "enrol", "calibrate"];
const form = byId("enrol-form");
let enrolled = [];

function route() {
  const name = location.hash.slice(1);
  showView(VIEWS.includes(name) ? name : "status");
}

const typedName = () => byId("name").value.trim().normalize();
const mode = () => (enrolled.includes(typedName()) ? form.elements.mode.value : "new");

function offerModes() {
  byId("existing").hidden = byId("existing").disabled = mode() === "new";
  byId("confirm-row").hidden = byId("confirmed").disabled = mode() !== "replace";
}

form.addEventListener("input", ({ target }) => {
  // Agreeing to replace one person is not agreeing to replace another.
  if (target.id === "name") byId("confirmed").checked = false;
  offerModes();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  sit({ mode: mode(), name: typedName(), confirmed: byId("confirmed").checked }, route);
  form.reset();
});

byId("calibrate-form").addEventListener("submit", (event) => {
  event.preventDefault();
  sit({ mode: "colleague" }, route);
  event.target.reset();
});

addEventListener("hashchange", route);
route();
followStatus((users) => {
  enrolled = users;
  offerModes();
});
