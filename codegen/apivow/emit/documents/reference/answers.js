// The server's answer, shown as it arrives. It only ever becomes text, or a file to save.

const MOST_CHARACTERS = 1_000_000;
const TEXTUAL = /^text\/|[/+-](json|jsonl|jsonlines|ndjson|json-seq|xml|yaml|x-www-form-urlencoded)\s*(;|$)/i;

async function showAnswer(response, output) {
  if (response.type === "opaqueredirect") {
    output.append(el("p.notice", "The server answered with a redirect, which this page does not follow."));
    return;
  }
  const { status, statusText, headers } = response;
  const lines = [...headers].map(([name, value]) => `${name}: ${value}`).join("\n");
  output.append(
    el("p.outcome", badge(`${status} ${statusText}`.trim(), response.ok ? "success" : "failure")),
    disclosure("Headers", () => el("div.panel", el("pre", code(lines)))),
  );
  if (TEXTUAL.test(headers.get("Content-Type"))) await showText(response, output);
  else await offerFile(response, output);
}

async function showText({ body, headers }, output) {
  const type = headers.get("Content-Type");
  const [, charset] = /charset="?([^";\s]+)/i.exec(type) ?? [];
  const reader = body?.pipeThrough(new TextDecoderStream(charset)).getReader();
  const shown = el("code");
  const pane = el("pre.body", { tabIndex: 0 }, shown);
  let text = "";
  for (let chunk; reader && !(chunk = await reader.read()).done; text += chunk.value) {
    if (!text) output.append(el("div.panel", pane));
    const isAtEnd = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 8;
    shown.append(chunk.value.slice(0, MOST_CHARACTERS - text.length));
    if (isAtEnd) pane.scrollTop = pane.scrollHeight;
    if (text.length + chunk.value.length > MOST_CHARACTERS) {
      output.append(el("p.notice", `The page stopped reading after ${counted(MOST_CHARACTERS, "character")}.`));
      return reader.cancel();
    }
  }
  if (/[/+]json\s*(;|$)/i.test(type) && isJson(text)) {
    shown.textContent = indented(text);
    pane.scrollTop = 0;
  }
}

async function offerFile(response, output) {
  const file = await response.blob();
  if (!file.size) return;
  const [, name = "response"] = /filename="?([^";]+)/.exec(response.headers.get("Content-Disposition")) ?? [];
  function save() {
    // Under its own type, a file could run as a page of this origin.
    const href = URL.createObjectURL(file.slice(0, file.size, "application/octet-stream"));
    el("a", { href, download: name }).click();
    URL.revokeObjectURL(href);
  }
  output.append(el("p.actions", button("Save", save), `${counted(file.size, "byte")} of ${file.type || "data"}`));
}
