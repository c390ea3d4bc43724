// The part of a form in which the user supplies data sets and models.

import { field, h } from "./dom.js";

export function dataPicker() {
  const rows = new Set();
  const list = h("div");

  function add() {
    const name = h("input", { placeholder: "mnist" });
    const files = h("input", { type: "file", multiple: true });
    const registered = h("input", { placeholder: "@name" });
    const row = { name, files, registered };
    const onclick = () => {
      rows.delete(row);
      element.remove();
      button.focus();
    };
    const element = h(
      "div.fields",
      field("Name of the data", name),
      field("Its files, or a zip of its folder", files),
      field("Or data that the operator has registered", registered),
      h("button.plain", { type: "button", onclick }, "Remove this data"),
    );
    rows.add(row);
    list.append(element);
    name.focus();
  }

  function appendTo(body) {
    for (const row of rows) {
      const name = row.name.value.trim();
      const registered = row.registered.value.trim().replace(/^@/, "");
      const files = [...row.files.files];
      if (!name && !registered && !files.length) continue;
      if (!name) throw new Error("Give the data a name, such as mnist.");
      if (!registered && !files.length) throw new Error(`Choose the files of ${name}.`);
      if (registered) body.append("data", `${name}=@${registered}`);
      for (const file of files) body.append("data", file, `${name}/${file.name}`);
    }
  }

  const button = h("button", { type: "button", onclick: add }, "Add a data set or a model");
  return { element: h("div", list, button), appendTo };
}
