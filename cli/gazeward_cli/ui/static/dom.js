export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Text with `commands` and [links](#view), as nodes. Nothing in it is ever read as HTML. */
export const prose = (text) =>
  text.split(/(`[^`]+`|\[[^\]]+\]\(#[a-z]+\))/).map((part, index) => {
    if (index % 2 === 0) return part;
    if (part[0] === "`") return element("code", {}, part.slice(1, -1));
    const [words, href] = part.slice(1, -1).split("](");
    return element("a", { href }, words);
  });

export const paragraphs = (lines) => lines.map((line) => element("p", {}, ...prose(line)));

const said = new WeakMap();

/** Leaves unchanged text alone, or it would lose focus and selection, and be read out again. */
export function say(id, text, format = prose) {
  const target = byId(id);
  if (said.get(target) !== text) target.replaceChildren(...format(text));
  said.set(target, text);
}

/** For text that holds what somebody typed. */
export const verbatim = (text) => [text];

/** Asks before something is erased. Esc, like the button that has the focus, means no. */
export function agrees(question, lines, verb) {
  const dialog = byId("question");
  say("question-title", question, verbatim);
  byId("question-lines").replaceChildren(...paragraphs(lines));
  say("question-yes", verb);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((settle) => (dialog.onclose = () => settle(dialog.returnValue === "yes")));
}

byId("question-yes").onclick = () => byId("question").close("yes");
byId("question-no").onclick = () => byId("question").close();
