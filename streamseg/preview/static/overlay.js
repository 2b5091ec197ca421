// Zones and lines on the picture, with their names and counts. Dragging or the arrow keys move a shape or a corner.

import { $, fill, fromTemplate, setText } from "./dom.js";
import { countText } from "./shapes.js";
import { createPath, flipped, isFlat, pixelsApart, pointOf, shifted, stage, stepOf, trace } from "./stage.js";

const SLACK = 3; // screen pixels that a press may wander and still be a click
const MOST_CORNERS = 100; // a shape with more gets no handles

export class Overlay {
  #drag = null; // {index, corner, from, points}; `points` once it has moved
  #counts = null;

  constructor(shapes, { onSelect, onRename }) {
    Object.assign(this, { shapes, onSelect });
    const layer = $("shapes");
    $("well").addEventListener("pointerdown", (event) => {
      if (event.button || !event.isPrimary) return;
      const grip = this.#gripOf(event.target);
      onSelect(grip?.index ?? null);
      if (!grip) return;
      event.target.setPointerCapture(event.pointerId);
      this.#drag = { ...grip, from: pointOf(event) };
    });
    layer.onpointermove = (event) => this.#drag && event.isPrimary && this.#follow(pointOf(event));
    layer.onpointerup = () => this.#drop(true);
    layer.onpointercancel = () => this.#drop(false);
    layer.onkeydown = (event) => this.#key(event, onRename);
    $("tags").ondblclick = ({ target }) => onRename(this.#gripOf(target).index);
    $("tags").addEventListener("focusin", ({ target }) => onSelect(this.#gripOf(target).index));
    layer.addEventListener("focusout", () => shapes.settings.endGesture());
  }

  focus(index) {
    $("tags").children[index]?.focus({ preventScroll: true });
  }

  show(counts = this.#counts) {
    this.#counts = counts;
    const { all, selected } = this.shapes;
    if (this.#drag && !all[this.#drag.index]) this.#drag = null;
    if (this.#drag?.points) all[this.#drag.index].points = this.#drag.points;
    const classes = ({ kind }, index) => (index === selected ? `${kind} selected` : kind);
    fill($("outlines"), all, createOutline, (group, shape, index) => {
      trace(group.firstChild, shape.points, `${classes(shape, index)} outline`);
      trace(group.lastChild, shape.points, "grip");
    });
    fill($("tags"), all, () => fromTemplate("tag"), (tag, shape, index) => {
      tag.className = `tag ${classes(shape, index)}`;
      setText(tag.firstElementChild, shape.name);
      setText(tag.lastElementChild, countText(shape, counts, stage.mirror));
      place(tag, anchor(shape.points));
    });
    const { kind, name, points = [] } = all[selected] ?? {};
    fill($("corners"), points.length > MOST_CORNERS ? [] : points, () => fromTemplate("corner"), (corner, point, index) => {
      corner.className = `corner ${kind}`;
      corner.setAttribute("aria-label", `Corner ${index + 1} of ${name}`);
      place(corner, point);
    });
  }

  // The shape that an element moves, and its corner if it moves only that.
  #gripOf(target) {
    const element = target.closest("#outlines > g, .tag, .corner");
    if (!element) return null;
    const index = [...element.parentNode.children].indexOf(element);
    return element.matches(".corner") ? { index: this.shapes.selected, corner: index } : { index, corner: null };
  }

  // The points after a step, or null if that would flatten the shape.
  #moved({ index, corner }, step) {
    const { points } = this.shapes.all[index];
    if (corner === null) return shifted(points, step);
    const changed = points.with(corner, shifted([points[corner]], step)[0]);
    return isFlat(changed) ? null : changed;
  }

  #follow(point) {
    const drag = this.#drag;
    if (!drag.points && pixelsApart(drag.from, point) < SLACK) return;
    drag.points = this.#moved(drag, [point[0] - drag.from[0], point[1] - drag.from[1]]) ?? drag.points;
    this.show();
  }

  #drop(keep) {
    const drag = this.#drag;
    this.#drag = null;
    if (keep && drag?.points) this.shapes.move(drag.index, drag.points);
    this.show();
  }

  #key(event, onRename) {
    const [grip, step] = [this.#gripOf(event.target), stepOf(event)];
    const tags = $("tags").children;
    if (step) {
      const points = this.#moved(grip, step);
      if (points) this.shapes.move(grip.index, points, event.target);
    } else if (event.key === "Enter") {
      // Tab would pass the other shapes' labels, and select those, on the way to this one's corners.
      (grip.corner === null ? $("corners").firstElementChild : tags[grip.index])?.focus();
    } else if (event.key === "F2") onRename(grip.index);
    else if ((event.key === "Delete" || event.key === "Backspace") && !event.repeat) {
      this.shapes.remove(grip.index);
      (tags[grip.index] ?? tags[grip.index - 1] ?? $("undo")).focus();
    } else return;
    event.preventDefault();
  }
}

// The visible outline, and over it a wide, invisible one to take hold of.
function createOutline() {
  const group = document.createElementNS($("outlines").namespaceURI, "g");
  group.append(createPath(), createPath());
  return group;
}

// A label stands on a line's higher end, or on the middle of a polygon's highest edge.
function anchor(points) {
  const middles = points.map((point, index) => point.map((part, axis) => (part + points.at(index - 1)[axis]) / 2));
  return (points.length > 2 ? middles : points).reduce((a, b) => (a[1] <= b[1] ? a : b));
}

function place(element, point) {
  const [x, y] = flipped(point);
  element.style.setProperty("--x", x);
  element.style.setProperty("--y", y);
}
