/** A string is only ever a text node. The page's policy forbids parsing any as HTML. */

const MOST_ROWS = 300;
const NEAR_END_PIXELS = 80;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function byId<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

export function onSubmit(form: HTMLElement, callback: () => unknown): void {
  form.onsubmit = (event) => {
    event.preventDefault();
    callback();
  };
}

/** Keeps the end of a list in view through a change, unless the reader has scrolled away. */
export function following(list: HTMLElement, change: () => void): void {
  const isAtEnd = list.scrollHeight - list.scrollTop - list.clientHeight < NEAR_END_PIXELS;
  change();
  while (list.childElementCount > MOST_ROWS) list.firstElementChild?.remove();
  if (isAtEnd) list.scrollTop = list.scrollHeight;
}
