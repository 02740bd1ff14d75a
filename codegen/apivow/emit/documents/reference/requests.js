// What the reader typed, as a request.

/** FormData cannot give a part headers, and would change the line ends in text. */
function multipart(fields, encodings) {
  const boundary = crypto.getRandomValues(new Uint32Array(4)).join("");
  const quoted = (text) => `"${text.replaceAll("\\", "\\\\").replace(/["\r\n]/g, escaped)}"`;
  const pieces = [];
  for (const [name, value, headers] of fields) {
    const { style } = styleOf(name, encodings);
    const parts =
      style === "deepObject" && !itemsOf(value).some((item) => item instanceof File)
        ? new URLSearchParams(asPairs(name, value, { style }).join("&"))
        : itemsOf(value).map((item) => [name, item instanceof File ? item : pieceOf(item)]);
    for (const [key, data] of parts) {
      const lines = [`--${boundary}`, `Content-Disposition: form-data; name=${quoted(key)}`];
      if (data instanceof File) {
        lines[1] += `; filename=${quoted(data.name)}`;
        lines.push(`Content-Type: ${data.type || "application/octet-stream"}`);
      }
      lines.push(...headers.map((header) => header.join(": ")));
      pieces.push(`${lines.join("\r\n")}\r\n\r\n`, data, "\r\n");
    }
  }
  return new Blob([...pieces, `--${boundary}--\r\n`], { type: `multipart/form-data; boundary=${boundary}` });
}

/** `value` is text, a file, or a form's fields as `[name, value, headers]`. */
function encodedBody({ kind, encodings, value }) {
  if (kind === "multipart") return multipart(value, encodings);
  return kind === "form" ? formPairs(value, encodings).join("&") : value;
}

function authorization({ key }, credential) {
  const bytes = () => String.fromCharCode(...new TextEncoder().encode(credential));
  return `${capitalized(key)} ${key === "basic" ? btoa(bytes()) : credential}`;
}

/** The request, and its address without any credential. Each parameter and the body have a `value`. */
function requestFor(operation, { parameters, body, credentials, accept, signal }) {
  let [path, ...query] = operation.path.split("#")[0].split("?");
  const headers = accept ? [["Accept", accept]] : [];
  for (const parameter of parameters) {
    const { name, location: place, value } = parameter;
    if (place === "path") {
      const text = asText(name, value, parameter, escaped);
      const keepsSlashes = operation.console?.unescaped?.includes(name);
      path = path.replaceAll(`{${name}}`, () => (keepsSlashes ? text.replaceAll("%2F", "/") : text));
    } else if (place === "header") headers.push([name, asText(name, value, parameter, String)]);
    else if (place === "query") query.push(...asPairs(name, value, parameter));
    else if (isMap(value)) query.push(...formPairs(Object.entries(value), parameter.encodings));
    else query.push(escaped(value));
  }
  if (/\/(\.|%2e){1,2}(\/|$)/i.test(path)) {
    throw new Error("A browser would take `.` or `..` in a path for a step to another path.");
  }
  const url = () => servedUrl(path) + (query.length ? `?${query.join("&")}` : "");
  const address = url();
  for (const [scheme, credential] of credentials) {
    if (scheme.kind === "http") headers.push(["Authorization", authorization(scheme, credential)]);
    else if (scheme.location === "header") headers.push([scheme.key, credential]);
    else query.push(...asPairs(scheme.key, credential, {}));
  }
  if (body && body.kind !== "multipart") {
    const isOwnType = body.value.type && body.declaredType.includes("*");
    headers.push(["Content-Type", isOwnType ? body.value.type : body.type]);
  }
  const request = new Request(url(), {
    method: operation.method,
    headers,
    body: body && encodedBody(body),
    signal,
    mode: "same-origin",
    redirect: "manual",
    cache: "no-store",
    // Otherwise a browser answers a 401 with a dialog of its own, and keeps the password.
    credentials: schemesOf(operation).some(({ key }) => key === "basic") ? "omit" : "same-origin",
  });
  const [dropped] = headers.find(([name]) => !request.headers.has(name)) ?? [];
  if (dropped) throw new Error(`A browser does not let a page set the header ${dropped}.`);
  return { request, address };
}
