// Highlighted code, in which a line that serves a requirement leads to it.

import { h, rendered } from "./dom.js";
import { place } from "./words.js";

export function chip(job, { id, status }) {
  const label = `${id}, ${status}`;
  return h(
    `a.chip.${status}`,
    { href: place(job.id, "evidence", id), title: label, "aria-label": label },
    id,
  );
}

export function listing(job, report, path, lines) {
  const spans = spansIn(report, path.replace(/^repo\//, ""));
  const rows = lines.map((html, index) => {
    const number = index + 1;
    // The narrowest span says the most about a line.
    const over = spans
      .filter((span) => span.first <= number && number <= span.last)
      .sort((a, b) => size(a) - size(b));
    const starting = new Set(
      over.filter((span) => span.first === number).map((span) => span.requirement),
    );
    const onclick = (event) => {
      if (event.target.closest("a") || !getSelection().isCollapsed) return;
      location.hash = place(job.id, "evidence", over[0].requirement.id);
    };
    const row = h(
      "div.line",
      { "data-line": number, onclick: over.length > 0 && onclick },
      rendered("code", html),
    );
    if (starting.size)
      row.append(
        h(
          "span.chips",
          [...starting].map((each) => chip(job, each)),
        ),
      );
    row.classList.toggle("cited", over.length > 0);
    return row;
  });
  return h("div.listing", { tabindex: 0, role: "group", "aria-label": path }, h("div", rows));
}

const size = (span) => span.last - span.first;

function spansIn(report, path) {
  return (report?.requirements ?? []).flatMap((requirement) =>
    [...requirement.code, ...requirement.tests]
      .filter((each) => each.path === path && each.line)
      .map((each) => ({ requirement, first: each.line, last: each.end_line ?? each.line })),
  );
}
