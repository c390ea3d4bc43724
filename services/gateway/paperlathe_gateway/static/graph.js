// The plan as a graph: each module or task stands to the right of those that it needs.

import { fill, h, svg } from "./dom.js";
import { HEIGHT, layOut, WIDTH } from "./layout.js";
import { KINDS } from "./steps.js";
import { hasEnded } from "./words.js";

const NAME_CHARS = 17;

/** Draws into `holder`, and returns a function that paints the nodes by the job's steps. */
export function planGraph(holder, plan) {
  const items = [...(plan.modules ?? plan.tasks)];
  let paint = draw(holder, items);
  return (parts) => {
    // A research job may add tasks after its plan was approved.
    const isNew = ({ subject }) => subject && !items.some(({ name }) => name === subject);
    const added = plan.tasks ? [...parts.steps.values()].filter(isNew) : [];
    if (added.length) {
      const depends = plan.tasks.map(({ name }) => name);
      items.push(...added.map(({ subject }) => ({ name: subject, goal: "added later", depends })));
      paint = draw(holder, items);
    }
    paint(parts);
  };
}

function draw(holder, items) {
  const { nodes: all, paths, width, height } = layOut(items);
  const edges = paths.map((d) => svg("path.edge", { d, "aria-hidden": "true" }));
  const shapes = all.map(shape);
  const size = { width, height, viewBox: `0 0 ${width} ${height}` };
  const graph = svg(
    "svg.graph",
    { ...size, role: "list", "aria-label": "The plan's parts" },
    edges,
    shapes,
  );
  fill(
    holder,
    all.length ? h("div.scrolls", { tabindex: 0 }, graph) : h("p.quiet", "It has no steps."),
  );
  return ({ job, steps }) => {
    for (const [index, node] of all.entries()) {
      const [tone, words] = stateOf(node.name, steps, hasEnded(job));
      shapes[index].setAttribute("class", `node ${tone}`);
      shapes[index].lastChild.textContent = words;
    }
  };
}

function shape(node) {
  const name = node.name.length > NAME_CHARS ? `${node.name.slice(0, NAME_CHARS - 1)}…` : node.name;
  return svg(
    "g.node",
    { transform: `translate(${node.x} ${node.y - HEIGHT / 2})`, role: "listitem" },
    svg("title", `${node.name}: ${node.purpose ?? node.goal}`),
    svg("rect", { width: WIDTH, height: HEIGHT, rx: 9 }),
    svg("circle", { cx: 17, cy: HEIGHT / 2, r: 5 }),
    svg("text.name", { x: 32, y: 22 }, name),
    svg("text.state", { x: 32, y: 40 }, "planned"),
  );
}

function stateOf(name, steps, ended) {
  const own = Object.keys(KINDS)
    .reverse()
    .map((kind) => steps.get(`${kind}-${name}`))
    .filter(Boolean);
  const running = own.find((step) => step.status === "running");
  if (running) return ended ? ["waiting", "stopped"] : ["running", KINDS[running.kind].doing];
  const broken = own.find((step) => step.status !== "ok");
  if (broken)
    return ["failed", broken.status === "starved" ? "out of budget" : `${broken.kind} failed`];
  if (!own.length) return ["waiting", ended ? "not started" : "waiting"];
  const latest = KINDS[own[0].kind];
  return [latest.checks ? "done" : "written", latest.done];
}
