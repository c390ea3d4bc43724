// A research report, in which a citation opens its quote.

import { empty, fill, h, later, listCard, rendered, table } from "./dom.js";
import { remarks } from "./summary.js";
import { place } from "./words.js";

export const answerTab = (parts) => ({ element: later(draw(parts)) });

async function draw(parts) {
  const [report, { sections }, prose] = await Promise.all([
    parts.load("report"),
    parts.load("html", "prose"),
    parts.prose(),
  ]);
  const { research } = report;
  if (!research)
    return h(
      "div.stack",
      empty("No report was written", "The progress tab shows why."),
      remarks(report),
    );
  const body = research.sections.map(({ title }, index) => [
    title && h("h3", title),
    rendered("div", sections[index]),
  ]);
  const article = h(
    "article.paper.card",
    { lang: research.language },
    report.title && h("h2", report.title),
    body,
  );
  for (const figure of article.querySelectorAll("figure[data-file]")) {
    figure.prepend(parts.picture(figure.textContent, "files", figure.dataset.file));
  }
  const aside = h("aside.card.quote", { "aria-live": "polite" });
  const buttons = [...article.querySelectorAll("a[href^='#cite-']")].map((link) => {
    const number = link.hash.slice("#cite-".length);
    const button = h(
      "button.cite",
      { value: number, "aria-label": `Citation ${number}`, onclick: () => show(button) },
      number,
    );
    link.replaceWith(button);
    return button;
  });

  function show(button) {
    const citation = research.citations.find(({ number }) => String(number) === button?.value);
    for (const each of buttons) each.ariaExpanded = each.value === button?.value;
    aside.classList.toggle("open", Boolean(citation));
    if (!citation)
      return fill(
        aside,
        h("p.quiet", "Choose a citation's number to see the words that it rests on."),
      );
    const onclick = () => {
      show();
      button.focus();
    };
    const header = h(
      "header",
      h("h2", `Citation ${citation.number}`),
      h("button.plain", { onclick }, "Close"),
    );
    fill(
      aside,
      header,
      citation.computation ? computed(parts.job, citation.computation) : quoted(citation, prose),
    );
  }

  show();
  const unsupported = research.unsupported.map(({ text, reasons }) => [
    prose(text),
    h("small", reasons.join(" ")),
  ]);
  const main = h(
    "div.stack",
    article,
    listCard("Sentences that the sources do not support", unsupported),
    remarks(report),
    listCard("Assumptions", report.assumptions.map(prose)),
  );
  return h(
    "div.answer",
    { onkeydown: (event) => event.key === "Escape" && show() },
    main,
    research.citations.length > 0 && aside,
  );
}

/** A table's heads and the rows that follow them become one quote. */
function withRowsTogether(quotes) {
  const joined = [];
  for (const quote of quotes) {
    const cells = /^\| .* \|$/.test(quote.text) && quote.text.slice(2, -2).split(" | ");
    const rows = joined.at(-1)?.rows;
    if (cells && rows?.[0].length === cells.length) rows.push(cells);
    else joined.push({ ...quote, rows: cells ? [cells] : undefined });
  }
  return joined;
}

function quotedTable([heads, ...rows], prose) {
  const shown = (cell) => prose(cell.replaceAll("\\|", "|"));
  return table(
    heads.map(shown),
    rows.map((row) => row.map(shown)),
  );
}

function quoted({ source, quotes }, prose) {
  const onWeb = /^https?:\/\//i.test(source.name);
  const title = onWeb
    ? h("a", { href: source.name, target: "_blank", rel: "noopener noreferrer" }, source.title)
    : source.title;
  return [
    withRowsTogether(quotes).map(({ text, rows, page }) =>
      h(
        "blockquote",
        rows?.length > 1 ? quotedTable(rows, prose) : prose(text),
        page && h("small", `Page ${page}`),
      ),
    ),
    h("p", h("b", title), source.name !== source.title && h("small", source.name)),
  ];
}

function computed(job, { program, values, assumed }) {
  return [
    h("p", "Computed by ", h("a.path", { href: place(job.id, "files", program) }, program)),
    Object.keys(values).length > 0 && table(["Result", "Value"], Object.entries(values)),
    Object.keys(assumed).length > 0 && table(["Assumed", "Value"], Object.entries(assumed)),
  ];
}
