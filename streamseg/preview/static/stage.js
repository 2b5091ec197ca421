// Between the frame's own 0..1 coordinates, in which shapes are kept, and the screen, which may be mirrored.

import { $ } from "./dom.js";

const THINNEST = 4; // screen pixels across a polygon, or along a line
const KEY_STEP = 0.02; // of the picture; a quarter of it with Shift
const ARROW_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const box = () => $("stage").getBoundingClientRect();

export const stage = { mirror: false };

export const flipped = ([x, y]) => [stage.mirror ? 1 - x : x, y];

export const inside = (point) => point.map((value) => Number(Math.min(1, Math.max(0, value)).toFixed(4)));

export function pointOf({ clientX, clientY }) {
  const { left, top, width, height } = box();
  return inside(flipped([(clientX - left) / width, (clientY - top) / height]));
}

// The step that an arrow key makes, or null for another key.
export function stepOf({ key, shiftKey }) {
  if (!ARROW_KEYS[key]) return null;
  const [x, y] = ARROW_KEYS[key].map((unit) => unit * KEY_STEP * (shiftKey ? 0.25 : 1));
  return [stage.mirror ? -x : x, y];
}

// The points moved together, no further than the picture's edge.
export function shifted(points, step) {
  const allowed = step.map((part, axis) => {
    const values = points.map((point) => point[axis]);
    return Math.min(Math.max(part, -Math.min(...values)), 1 - Math.max(...values));
  });
  return points.map(([x, y]) => inside([x + allowed[0], y + allowed[1]]));
}

export function pixelsApart(a, b) {
  const { width, height } = box();
  return Math.hypot((a[0] - b[0]) * width, (a[1] - b[1]) * height);
}

// Whether a line has no length, or a polygon's corners all lie on one line.
export function isFlat(points) {
  const { width, height } = box();
  const offsets = points.map(([x, y]) => [(x - points[0][0]) * width, (y - points[0][1]) * height]);
  const [dx, dy] = offsets.reduce((a, b) => (Math.hypot(...a) > Math.hypot(...b) ? a : b));
  const length = Math.hypot(dx, dy);
  if (length < THINNEST) return true;
  return points.length > 2 && offsets.every(([x, y]) => Math.abs(x * dy - y * dx) / length < THINNEST);
}

export const createPath = () => document.createElementNS("http://www.w3.org/2000/svg", "path");

export function trace(path, points, kind) {
  path.setAttribute("d", `M${points.map(flipped).join("L")}${points.length > 2 ? "Z" : ""}`);
  path.setAttribute("class", kind);
}
