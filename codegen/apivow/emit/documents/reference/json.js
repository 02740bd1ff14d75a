// JSON as text.

const DEEPEST_INDENT = 40;

function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

const exactNumbers = (_, value, context) =>
  typeof value === "number" && JSON.rawJSON ? JSON.rawJSON(context.source) : value;

/** Valid JSON text, indented. It is not parsed, which would round large numbers. */
function indented(json) {
  let depth = 0;
  const newLine = (step) => "\n" + "  ".repeat(Math.min((depth += step), DEEPEST_INDENT));
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") return token + newLine(1);
    if (token === "}" || token === "]") return newLine(-1) + token;
    if (token === ",") return token + newLine(0);
    return token === ":" ? ": " : token.trim();
  });
}
