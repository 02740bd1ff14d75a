// Small pieces of the page. Text from the spec only ever becomes a text node, except in `prose`.

const api = JSON.parse(document.getElementById("data").textContent);

/** `el("a.brand", {href}, ...children)`. Empty children are skipped. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(node, children.shift());
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** Markup that the generator made from Markdown. */
function prose(html) {
  if (!html) return null;
  const node = el("div.prose", { innerHTML: html });
  for (const link of node.querySelectorAll("a")) link.rel = "noopener noreferrer";
  return node;
}

const code = (text) => el("code", String(text));
const badge = (text, kind = "plain") => el(`span.badge.${kind}`, text);
const route = (...steps) => "#" + steps.map(encodeURIComponent).join("/");
const link = (href, ...children) => el("a", { href }, children);
const joined = (items, word) => items.flatMap((item, index) => (index ? [word, item] : [item]));
const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const button = (text, onclick) => el("button", { type: "button", onclick }, text);
const columns = (text, examples) => el("div.columns", el("div.text", text), el("aside", examples));
const paragraph = (...children) => el("div.prose.paragraph", el("p", children));
const section = (title, ...children) => el("section", el("h2", title), children);

function method(name) {
  const node = el("span.method", name);
  node.dataset.method = name;
  return node;
}

function table(headings, rows) {
  const cells = (tag, row) => el("tr", row.map((cell) => el(tag, [cell])));
  const body = rows.map((row) => cells("td", row));
  return el("div.scroll", el("table", el("thead", cells("th", headings)), el("tbody", body)));
}

/** A disclosure whose contents are made when it first opens, so that schemas may recurse. */
function disclosure(summary, contents, isOpen = false) {
  const node = el("details", el("summary", summary));
  const fill = () => node.append(el("div.inner", contents()));
  if (isOpen) fill();
  else node.addEventListener("toggle", fill, { once: true });
  node.open = isOpen;
  return node;
}

let chosenLanguage;

/** Code under tabs. The reader's choice of tab carries over to other operations. */
function codePanel(texts) {
  const names = Object.keys(texts);
  const output = el("code");
  const tabs = names.map((name) => button(name, () => show((chosenLanguage = name))));
  function show(name) {
    output.textContent = texts[name];
    tabs.forEach((tab) => (tab.ariaPressed = tab.textContent === name));
  }
  async function copyText({ target }) {
    await navigator.clipboard.writeText(output.textContent);
    target.textContent = "Copied";
    setTimeout(() => (target.textContent = "Copy"), 1500);
  }
  show(names.includes(chosenLanguage) ? chosenLanguage : names[0]);
  const copy = navigator.clipboard && el("button.copy", { type: "button", onclick: copyText }, "Copy");
  return el("div.panel", el("div.tabs", tabs, copy), el("pre", { tabIndex: 0 }, output));
}

function deprecationText({ since, sunset, link: url } = {}) {
  return [
    since ? `Deprecated since ${since}.` : "Deprecated.",
    sunset && ` Sunset on ${sunset}.`,
    /^https?:|^\//.test(url ?? "") && [" ", link(url, "How to migrate")],
  ];
}
