// The source as it was read, with its maths.

import { empty, h, later, rendered } from "./dom.js";

export function paperTab(parts) {
  const draw = async () => {
    const source = await parts.optional("html", "document");
    if (!source?.blocks.length)
      return empty("No source to show", "None was given, or it has not been read.");
    return h(
      "article.paper.card.alone",
      source.blocks.map((each) => blockElement(parts, each)),
    );
  };
  return { element: later(draw()) };
}

function nameOf(block) {
  if (block.kind !== "equation") return block.label;
  return block.label ? `Equation ${block.label}` : "Equation";
}

export function blockElement(parts, { block, html, caption }) {
  const depth = { title: 2, heading: Math.min((block.level ?? 1) + 2, 6) }[block.kind];
  return h(
    `div.block.${block.kind}`,
    { "data-block": block.id },
    caption && rendered("p.caption", caption),
    rendered(`${depth ? `h${depth}` : "div"}.body`, html),
    block.kind === "equation" && block.label && h("span.number", `(${block.label})`),
    block.transcribed && h("p.caption", "Transcribed by a model from a picture of the page."),
    block.crop && (block.kind === "figure" || block.doubtful) && printed(parts, block),
  );
}

/** The crop, which is fetched when it is opened. */
function printed(parts, block) {
  const name = nameOf(block) ?? "This passage";
  const doubt = block.doubtful && " (the reader was unsure of it)";
  const element = h("details.printed", h("summary", `${name} as printed`, doubt));
  const load = () => element.append(parts.picture(`${name} as printed`, "crops", block.id));
  element.addEventListener("toggle", load, { once: true });
  return element;
}
