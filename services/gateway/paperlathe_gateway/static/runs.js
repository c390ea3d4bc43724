// The runs that are under way, each with its progress, its curves and a way to cancel it.

import { post } from "./api.js";
import { attempt, card, fill, h, svg } from "./dom.js";
import { duration, figure, hasEnded } from "./words.js";

const [WIDTH, HEIGHT] = [300, 60];
const SHOWN_CURVES = 3;

/** Rows are kept between updates, so that a button keeps its focus. */
export function liveRuns(parts) {
  const [list, errors, rows] = [h("ul.runs"), h("div"), new Map()];
  const element = card("Runs", list, errors);

  function update() {
    const isOpen = ({ kind, status }) => ["pilot", "run"].includes(kind) && status === "running";
    const steps = hasEnded(parts.job) ? [] : [...parts.steps.values()];
    const open = new Set(steps.filter(isOpen).map(({ id }) => id));
    for (const [id, row] of rows) {
      if (open.has(id)) continue;
      row.element.remove();
      rows.delete(id);
    }
    for (const id of open) {
      if (!rows.has(id)) list.append(rows.set(id, runRow(parts, id, errors)).get(id).element);
      rows.get(id).update();
    }
    element.hidden = !open.size;
  }

  return { element, update };
}

function runRow(parts, id, errors) {
  const [bar, words, curves] = [h("progress", { "aria-label": id }), h("small"), h("div.drawings")];
  const onclick = () => attempt(element, errors, () => post(parts.route("runs", id, "cancel")));
  const cancel = h("button", { onclick, "aria-label": `Cancel ${id}` }, "Cancel this run");
  const element = h("li", h("div", h("code", id), bar, words), cancel, curves);

  function update() {
    const reports = parts.runProgress.get(id) ?? [];
    const last = reports.at(-1);
    cancel.hidden = parts.cancelledRuns.has(id);
    words.textContent = cancel.hidden ? "Stopping…" : last ? pace(last) : "No progress reported yet";
    if (!last) return;
    if (last.total > 0) bar.value = last.done / last.total;
    const names = Object.keys(last.curves).slice(0, SHOWN_CURVES);
    fill(
      curves,
      names.map((name) => curve(name, reports)),
    );
  }

  return { element, update };
}

function pace({ done, total, seconds, seconds_left: left }) {
  const sofar = `${figure(done)} of ${figure(total)} in ${duration(seconds)}`;
  return left == null ? sofar : `${sofar}, about ${duration(left)} left`;
}

function curve(name, reports) {
  const known = reports.filter(({ curves }) => Object.hasOwn(curves, name));
  const values = known.map(({ curves }) => curves[name]);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const points = known.map(({ done, total }, index) => [
    (WIDTH * done) / (total || 1),
    HEIGHT * (high > low ? (high - values[index]) / (high - low) : 0.5),
  ]);
  const box = { viewBox: `-2 -2 ${WIDTH + 4} ${HEIGHT + 4}`, role: "img" };
  return h(
    "figure",
    svg(
      "svg.curve",
      { ...box, "aria-label": `The curve of ${name}` },
      svg("polyline", { points: points.join(" ") }),
    ),
    h("figcaption", `${name}: ${figure(values.at(-1))}`),
  );
}
