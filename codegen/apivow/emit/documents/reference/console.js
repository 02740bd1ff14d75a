// The form that sends an operation's request to the server that serves this page.

let sending;

function consoleForm(operation) {
  const { parameters: styles, accepts = [] } = operation.console ?? {};
  const members = (operation.parameters ?? []).map((own, index) => ({ ...own, ...styles[index], isShown: own.required }));
  const parameters = groupControl("parameter", members, parameterControl);
  const body = bodyControl(operation);
  const accept = choiceControl("Accept", accepts);
  const answer = el("div.answer", { ariaLive: "polite" });
  const stop = Object.assign(button("Stop", () => sending.abort()), { hidden: true });
  async function send() {
    sending?.abort();
    const { signal } = (sending = new AbortController());
    // A request that is overtaken still writes its last words, but to a node that is gone.
    const output = el("div");
    answer.replaceChildren(output);
    stop.hidden = false;
    try {
      const { request, address } = requestFor(operation, {
        parameters: parameters.read().map(([parameter, value]) => ({ ...parameter, value })),
        body: body.read(),
        credentials: credentialsFor(operation),
        accept: accept.read(),
        signal,
      });
      output.append(el("p.sent", method(operation.method), code(address)));
      await showAnswer(await fetch(request), output);
    } catch (error) {
      const what = output.firstChild ? "The connection failed." : "Nothing was sent.";
      output.append(el("p.notice", signal.aborted ? "Stopped." : `${what} ${error.message}`));
    }
    if (output.parentNode) stop.hidden = true;
  }
  function onkeydown({ key, target, ctrlKey, metaKey }) {
    if (key === "Enter" && (ctrlKey || metaKey || target.matches("input:not([type=file])"))) send();
  }
  // It is no <form>, whose submission would make a browser offer to save the token.
  return el(
    "div",
    { onkeydown },
    el("p.facts", "This sends a real request to ", code(location.host), ". Credentials stay in memory until you close or reload the page."),
    schemesOf(operation).map(credentialControl),
    parameters.node,
    body.node,
    accept.node,
    el("p.actions", el("button.send", { type: "button", onclick: send }, "Send"), stop),
    answer,
  );
}

let isConsoleOpen = false;

function consoleView(operation) {
  if (!isServed) {
    const where = isOnDisk ? "opened from disk" : "a copy, kept away from the API";
    const served = api.documents["reference.html"];
    return el(
      "p.facts",
      `This page can send requests only to the server that serves it, and it is ${where}.`,
      served && [" Open ", code(served), " on that server to try this call."],
    );
  }
  const node = disclosure("Try it", () => consoleForm(operation), isConsoleOpen);
  node.addEventListener("toggle", () => (isConsoleOpen = node.open));
  return el("div.console", node);
}
