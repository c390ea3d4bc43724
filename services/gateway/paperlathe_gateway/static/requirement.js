// One requirement's evidence. The gateway renders it, just as it stands in report.html.

import { h, later, rendered } from "./dom.js";
import { place } from "./words.js";

export function requirementDetail({ parts }, { id }) {
  const draw = async () => {
    const { html } = await parts.load("html", "requirements", id);
    const element = rendered("div", html);
    for (const where of element.querySelectorAll("[data-path]")) {
      const href = place(parts.job.id, "files", where.dataset.path, where.dataset.at);
      where.replaceWith(h("a.path", { href }, where.textContent));
    }
    return element;
  };
  return later(draw());
}
