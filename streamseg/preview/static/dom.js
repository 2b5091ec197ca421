// Small helpers for the page's elements.

export const $ = (id) => document.getElementById(id);

export const fromTemplate = (id) => $(id).content.firstElementChild.cloneNode(true);

// Setting the same text again would undo a selection, and make a screen reader repeat it.
export function setText(element, text) {
  if (element.textContent !== String(text)) element.textContent = text;
}

// Gives `parent` one child for each item. Children are reused, so they keep the focus and the pointer.
export function fill(parent, items, create, update) {
  while (parent.children.length > items.length) parent.lastElementChild.remove();
  while (parent.children.length < items.length) parent.append(create());
  items.forEach((item, index) => update(parent.children[index], item, index));
}

export const isTyping = ({ target }) => target instanceof HTMLInputElement && target.type === "text";
