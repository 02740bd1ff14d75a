/** Draws Instant UI. A node or a field that is newer than this page is left out. */

import type { models } from "companion-client";
import { element, onSubmit } from "./dom.js";

type Values = NonNullable<models.UiAction["values"]>;
export type Act = (action: string, label: string, values?: Values) => void;

export function drawView({ title, nodes }: models.UiTree, act: Act): HTMLElement {
  const heading = title ? [element("h3", {}, title)] : [];
  const drawn = nodes.flatMap((node) => drawNode(node, act) ?? []);
  return element("article", { className: "card view" }, ...heading, ...drawn);
}

function drawNode(node: models.UiNode, act: Act): HTMLElement | undefined {
  switch (node.type) {
    case "text":
      return element("p", {}, node.text);
    case "list":
      return element(node.ordered ? "ol" : "ul", {}, ...items("li", node.items));
    case "table": {
      const head = element("thead", {}, element("tr", {}, ...items("th", node.columns)));
      const rows = node.rows.map((row) => element("tr", {}, ...items("td", row)));
      const table = element("table", {}, head, element("tbody", {}, ...rows));
      return element("div", { className: "table" }, table);
    }
    case "button":
      return element("button", { onclick: () => act(node.action, node.label) }, node.label);
    case "form":
      return drawForm(node, act);
  }
}

function items(tag: "li" | "th" | "td", texts: string[]): HTMLElement[] {
  return texts.map((text) => element(tag, {}, text));
}

function drawForm({ action, label, fields }: models.UiForm, act: Act): HTMLElement {
  const drawn = fields.flatMap((field) => drawField(field) ?? []);
  const submit = element("button", { className: "primary" }, label);
  const form = element("form", {}, ...drawn.map(({ row }) => row), submit);
  onSubmit(form, () => {
    const values = drawn.map(({ name, read }) => [name, read()]);
    act(action, label, Object.fromEntries(values.filter(([, value]) => value !== "")));
  });
  return form;
}

/** A control gets no `name`, with which a field called `append` would hide its form's method. */
function drawField(field: models.UiField) {
  const drawn = (name: string, label: string, control: Node, read: () => Values[string]) => {
    const row = element("label", {}, element("span", {}, label), control);
    return { name, row, read };
  };
  const required = Boolean(field.required);
  switch (field.type) {
    case "text": {
      const input = element("input", { required, maxLength: 2000 });
      return drawn(field.name, field.label, input, () => input.value);
    }
    case "number": {
      const input = element("input", { required, type: "number", step: "any" });
      return drawn(field.name, field.label, input, () => input.value && input.valueAsNumber);
    }
    case "checkbox": {
      const input = element("input", { required, type: "checkbox" });
      return drawn(field.name, field.label, input, () => input.checked);
    }
    case "select": {
      const options = ["", ...field.options].map((value) => element("option", { value }, value));
      const select = element("select", { required }, ...options);
      return drawn(field.name, field.label, select, () => select.value);
    }
  }
}
