// The paper's numbers beside ours. The gateway renders them, just as they stand in report.html.

import { empty, later, rendered } from "./dom.js";

export const resultsTab = (parts) => ({ element: later(draw(parts)) });

async function draw(parts) {
  const { html } = await parts.load("html", "results");
  if (!html) return empty("No results", "The plan holds no claim of the paper to measure.");
  return rendered("section.card", html);
}
