import { byId } from "./dom.js";
import { showHealth } from "./health.js";
import { dismissNotice } from "./notice.js";
import { followStatus } from "./server.js";
import { showOnStage } from "./sitting.js";
import * as check from "./views/check.js";
import * as enrol from "./views/enrol.js";
import * as history from "./views/history.js";
import * as people from "./views/people.js";
import * as setup from "./views/setup.js";
import * as site from "./views/site.js";
import * as status from "./views/status.js";

// A view is a module here, a link and a section "NAME-view" in index.html, and its routes.
// The module may export:
//   enter(argument)   on coming to "#NAME" or "#NAME/argument"
//   update(status)    about twice a second while it is shown; null while the server is silent
//   follow(status)    the same, shown or not
const VIEWS = new Map(Object.entries({ status, check, history, people, enrol, site, setup }));

let start = "status";
let shown = null;
let latest; // undefined until the server has first spoken

function route() {
  const [wanted, argument] = location.hash.slice(1).split("/");
  const name = VIEWS.has(wanted) ? wanted : start;
  for (const view of document.querySelectorAll(".view")) view.hidden = view.id !== `${name}-view`;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  }
  document.title = `${document.querySelector("nav [aria-current]").textContent} · gazeward`;
  shown = VIEWS.get(name);
  shown.enter?.(argument && decodeURIComponent(argument));
  shown.update?.(latest);
}

addEventListener("hashchange", () => {
  if (latest === undefined) return;
  dismissNotice();
  const from = document.activeElement;
  route();
  if (from === document.activeElement && !from.closest("nav")) byId("views").focus();
});

// A first click may change what is under the pointer, so the second of a double click is dropped.
addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && event.target.closest("button:not(#next-page), a")) {
      event.preventDefault();
      event.stopPropagation();
    }
  },
  { capture: true },
);

followStatus((now) => {
  const isFirst = latest === undefined;
  latest = now;
  if (isFirst) {
    if (now?.users.length === 0) start = "setup";
    route();
  }
  showHealth(now);
  showOnStage(now);
  for (const view of VIEWS.values()) view.follow?.(now);
  shown.update?.(now);
});
