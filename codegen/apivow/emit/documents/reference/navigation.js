// The list of pages, the search over it, and showing the page that the address names.

const MOST_RESULTS = 60;
const [main, nav, search, menu] = ["main", "nav", "#search", "#menu"].map((each) =>
  document.querySelector(each),
);

function entry(href, title, page, { group, mark, isStruck, words = [] } = {}) {
  const [name, text] = [title, [title, ...words].join(" ")].map((each) => each.toLowerCase());
  return { href, title, page, group, mark, isStruck, name, text };
}

const operationEntry = (kind, group) => (each) =>
  entry(route(kind, each.id), each.title, () => operationPage(each), {
    group,
    mark: each.method,
    isStruck: each.deprecated,
    words: [each.method, each.path, each.id, group, each.html],
  });

const registryEntry = (kind, mark, page) => (each) =>
  entry(route(kind, each.name), each.name, page, { mark, words: [each.html] });

const topics = [
  entry("#", "Overview", overviewPage),
  entry("#errors", "Errors", errorsPage),
  api.scopes.length && entry("#scopes", "Scopes", scopesPage),
  api.messages.length && entry("#messages", "Messages", messagesPage),
].filter(Boolean);
const grouped = [
  ...api.tags.flatMap((tag) =>
    api.operations.filter((each) => each.tag === tag.name).map(operationEntry("operation", tag.name)),
  ),
  ...api.webhooks.map(operationEntry("webhook", "Webhooks")),
  ...api.messages.map((each) =>
    entry(route(each.direction, each.name), each.name, () => messagePage(each), {
      group: `${each.direction} messages`,
      mark: each.direction === "inbound" ? "IN" : "OUT",
      isStruck: each.retired,
      words: [each.html],
    }),
  ),
];
const entries = [
  ...topics,
  ...grouped,
  ...api.tags.map((tag) => entry(route("tag", tag.name), tag.name, () => tagPage(tag), { mark: "TAG" })),
  ...api.errors.map(registryEntry("errors", "CODE", errorsPage)),
  ...api.scopes.map(registryEntry("scopes", "SCOPE", scopesPage)),
];

const currentEntry = () => entries.find((each) => each.href === (location.hash || "#"));

function navLink({ href, title, mark, isStruck }) {
  const node = link(href, mark && method(mark), el(isStruck ? "s" : "span", title));
  if (href === currentHref) node.ariaCurrent = "page";
  return node;
}

function listContents() {
  const group = currentEntry()?.group;
  const wasOpen = [...nav.querySelectorAll("[open] > summary")].map((each) => each.textContent);
  const groups = [...new Set(grouped.map((each) => each.group))].map((name) =>
    disclosure(
      name,
      () => grouped.filter((each) => each.group === name).map(navLink),
      grouped.length <= 60 || name === group || wasOpen.includes(name),
    ),
  );
  nav.replaceChildren(...topics.map(navLink), ...groups);
}

function listResults(words) {
  const score = (each) => words.filter((word) => each.name.includes(word)).length;
  const found = entries
    .filter((each) => words.every((word) => each.text.includes(word)))
    .sort((a, b) => score(b) - score(a) || a.name.length - b.name.length);
  const count = el("p.facts", { role: "status" }, `${found.length || "Nothing"} found`);
  nav.replaceChildren(count, ...found.slice(0, MOST_RESULTS).map(navLink));
}

function list() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length) listResults(words);
  else listContents();
}

let currentHref;

function show() {
  const { href, title, page } = currentEntry() ?? topics[0];
  const { deprecation } = api.majors[api.major];
  const notice = deprecation && el("p.notice", `${api.major}: `, deprecationText(deprecation));
  currentHref = href;
  main.replaceChildren(el("article", notice, page()));
  document.title = `${title} · ${api.title}`;
  menu.ariaExpanded = false;
  list();
  nav.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
  const row = [...main.querySelectorAll(".entry")].find((each) => each.textContent === title);
  row?.closest("tr").classList.add("chosen");
  row?.scrollIntoView({ block: "center" });
}

addEventListener("hashchange", show);
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    menu.ariaExpanded = true;
    search.select();
    search.focus();
  } else if (event.key === "Enter" && event.target === search) {
    nav.querySelector("a")?.click();
  }
});
search.addEventListener("input", list);
menu.addEventListener("click", () => (menu.ariaExpanded = menu.ariaExpanded !== "true"));
nav.addEventListener("click", (event) => event.target.closest("a") && (menu.ariaExpanded = false));
show();
