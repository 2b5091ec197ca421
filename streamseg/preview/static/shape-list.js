// The list of zones and lines beside the picture: names to edit, totals, and removal.

import { $, fill, fromTemplate, setText } from "./dom.js";
import { KINDS, countText } from "./shapes.js";
import { stage } from "./stage.js";

export class ShapeList {
  #totals = null;

  constructor(shapes, { onSelect }) {
    this.shapes = shapes;
    const list = $("shape-list");
    const indexOf = (target) => [...list.children].indexOf(target.closest("li"));
    list.addEventListener("focusin", ({ target }) => onSelect(indexOf(target)));
    list.onchange = ({ target }) => {
      const name = target.value.trim();
      target.value = target.dataset.name;
      shapes.rename(indexOf(target), name);
    };
    list.onkeydown = (event) => {
      if (event.key === "Escape" && event.target.matches("input")) event.target.value = event.target.dataset.name;
      if (event.repeat && event.target.matches(".remove") && event.key === "Enter") event.preventDefault();
    };
    list.onclick = ({ target, detail }) => {
      // The second click of a double click lands on the row that has moved up.
      if (!target.matches(".remove") || detail > 1) return;
      const index = indexOf(target);
      shapes.remove(index);
      ((list.children[index] ?? list.lastElementChild)?.lastElementChild ?? $("undo")).focus();
    };
  }

  editName(index) {
    const input = $("shape-list").children[index].firstElementChild;
    if (input.readOnly) return;
    input.focus();
    input.select();
  }

  show(totals = this.#totals) {
    this.#totals = totals;
    fill($("shape-list"), this.shapes.all, () => fromTemplate("shape-row"), (row, shape, index) => {
      const [input, total, remove] = row.children;
      row.className = index === this.shapes.selected ? `${shape.kind} selected` : shape.kind;
      // Only when it differs, so that a name that is being typed stays.
      if (input.dataset.name !== shape.name) input.value = input.dataset.name = shape.name;
      input.readOnly = !KINDS[shape.kind].named;
      input.setAttribute("aria-label", `Name of the ${KINDS[shape.kind].noun}`);
      remove.setAttribute("aria-label", (remove.title = `Remove ${shape.name}`));
      setText(total, countText(shape, totals, stage.mirror));
    });
  }
}
