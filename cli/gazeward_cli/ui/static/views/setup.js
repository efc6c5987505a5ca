import { byId, say } from "../dom.js";

export function update(status) {
  if (!status) return;
  const names = [...byId("steps").children].map(({ id }) => id.replace("-step", ""));
  const tasks = names.map((name) => [name, status.tasks[name]]);
  const next = tasks.find(([, { done }]) => !done)?.[0];
  for (const [name, { done, text }] of tasks) {
    const step = byId(`${name}-step`);
    step.classList.toggle("done", done);
    step.ariaCurrent = name === next ? "step" : null;
    say(`${name}-mark`, done ? "Done" : name === next ? "Next" : "To do");
    say(`${name}-advice`, text);
  }
  say("setup-count", `${tasks.filter(([, { done }]) => done).length} of ${tasks.length} done`);
}
