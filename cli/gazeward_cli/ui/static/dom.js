export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Text with `commands` in backticks, as nodes. Nothing in it is ever read as markup. */
export const prose = (text) =>
  text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));

/** Leaves unchanged text alone, as a screen reader would announce it again. */
export function say(id, text) {
  const target = byId(id);
  if (target.textContent !== text.replaceAll("`", "")) target.replaceChildren(...prose(text));
}

export const connect = (path) =>
  new WebSocket(new URL(path, location.href).href.replace("http", "ws"));

export function showView(name) {
  for (const view of document.querySelectorAll(".view")) view.hidden = view.id !== `${name}-view`;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  }
}
