// Drawing a new zone or line, by mouse, touch or keyboard.

import { $, fill, setText } from "./dom.js";
import { KINDS } from "./shapes.js";
import { createPath, isFlat, pixelsApart, pointOf, shifted, stepOf, trace } from "./stage.js";

const NEAR = 8; // screen pixels within which two presses are the same place
const NEAR_FINGER = 24;
const HINTS = {
  polygon: "Drag a box, or click corners and end on the first.",
  line: "Drag along the line, or click its two ends.",
  keys: " Keys: arrows move, Space places, Enter finishes.",
};

export class Sketch {
  #kind = null; // the setting that is being drawn for
  #corners = [];
  #press = null;
  #cursor = null;

  // `onDone(kind, points)` gets the finished shape.
  constructor({ onBegin, onDone }) {
    this.onDone = onDone;
    for (const tool of $("tools").children) {
      tool.onclick = () => {
        if (this.#kind === tool.value) return this.cancel();
        onBegin();
        this.#begin(tool.value);
      };
    }
    $("finish").onclick = () => this.#finish(this.#corners);
    $("cancel").onclick = () => this.cancel();
    // The well is larger than the picture, so that a drag can begin outside and reach the very edge.
    const well = $("well");
    well.addEventListener("pointerdown", (event) => {
      if (!this.#kind || event.button || !event.isPrimary) return;
      well.setPointerCapture(event.pointerId);
      this.#press = pointOf(event);
      this.#moveTo(this.#press);
    });
    well.addEventListener("pointermove", (event) => this.#kind && event.isPrimary && this.#moveTo(pointOf(event)));
    well.addEventListener("pointerup", (event) => this.#press && event.isPrimary && this.#release(event));
    well.addEventListener("pointercancel", () => (this.#press = null));
    well.addEventListener("mousedown", (event) => this.#kind && event.preventDefault()); // keeps the focus
    $("stage").addEventListener("keydown", (event) => this.#kind && this.#key(event) && event.preventDefault());
    addEventListener("keydown", ({ key }) => key === "Escape" && this.cancel());
  }

  cancel() {
    if (!this.#kind) return;
    const tool = $("tools").querySelector(`[value=${this.#kind}]`);
    const focused = $("stage").matches(":focus") || $("drawing").matches(":focus-within");
    this.#reset(null);
    if (focused) tool.focus({ preventScroll: true });
  }

  get #isLine() {
    return this.#kind === "lines";
  }

  #begin(kind) {
    this.#reset(kind);
    const keys = matchMedia("(pointer: coarse)").matches ? "" : HINTS.keys;
    setText($("hint"), `New ${KINDS[kind].noun}. ${this.#isLine ? HINTS.line : HINTS.polygon}${keys}`);
    scrollTo(0, 0);
    $("stage").focus({ preventScroll: true });
  }

  #reset(kind) {
    this.#kind = kind;
    this.#corners = [];
    this.#press = null;
    $("drawing").hidden = !kind;
    $("well").classList.toggle("drawing", kind !== null);
    $("stage").tabIndex = kind ? 0 : -1;
    for (const tool of $("tools").children) tool.setAttribute("aria-pressed", tool.value === kind);
    this.#moveTo(kind && [0.5, 0.5]);
  }

  // Returns whether the key was meant for the sketch.
  #key(event) {
    const step = stepOf(event);
    if (step) this.#cursor = shifted([this.#cursor], step)[0];
    else if (event.key === "Backspace") this.#corners.pop();
    else if (event.key === "Enter" && this.#corners.length >= 3) this.#finish(this.#corners);
    else if (event.key === "Enter" || event.key === " ") this.#place(this.#cursor, 1);
    else return false;
    this.#paint();
    return true;
  }

  #release(event) {
    const [press, point] = [this.#press, pointOf(event)];
    const reach = event.pointerType === "mouse" ? NEAR : NEAR_FINGER;
    this.#press = null;
    if (!this.#corners.length && pixelsApart(press, point) >= reach) this.#finish(this.#dragged(press, point));
    else this.#place(point, reach);
    this.#paint();
  }

  // A press on the first or the last corner closes the polygon.
  #place(point, reach) {
    const corners = this.#corners;
    const within = (corner, pixels) => corner && pixelsApart(corner, point) < pixels;
    const again = within(corners.at(-1), Math.min(reach, NEAR));
    if (corners.length >= 3 && (again || within(corners[0], reach))) this.#finish(corners);
    else if (again) return;
    else if (this.#isLine && corners.length) this.#finish([corners[0], point]);
    else corners.push(point);
  }

  #dragged([x0, y0], [x1, y1]) {
    return this.#isLine ? [[x0, y0], [x1, y1]] : [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];
  }

  #finish(points) {
    const kind = this.#kind;
    if (isFlat(points)) return setText($("hint"), `That has no ${this.#isLine ? "length" : "area"}. Draw it larger.`);
    this.#reset(null);
    this.onDone(kind, points);
  }

  #moveTo(point) {
    this.#cursor = point;
    this.#paint();
  }

  #paint() {
    const [corners, cursor] = [this.#corners, this.#cursor];
    const outline = this.#press && !corners.length ? this.#dragged(this.#press, cursor) : [...corners, cursor];
    const dots = corners.map((corner, index) => [[corner, corner], index ? "dot" : "dot first"]);
    const marks = this.#kind ? [[outline, "outline"], ...dots, [[cursor, cursor], "dot cursor"]] : [];
    fill($("sketch"), marks, createPath, (path, [points, part]) => trace(path, points, `${this.#kind} ${part}`));
    $("finish").disabled = corners.length < 3;
    $("finish").hidden = this.#isLine;
  }
}
