/** Whether all are granted. One text is read as OAuth writes scopes, with spaces between. */
export function hasScope(granted: string | Iterable<string>, ...required: string[]): boolean {
  const held = new Set(typeof granted === "string" ? granted.match(/\S+/g) : granted);
  return required.every((scope) => held.has(scope));
}
