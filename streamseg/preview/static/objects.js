// The list of the objects in the picture.

import { $, fill, fromTemplate, setText } from "./dom.js";
import { duration } from "./format.js";

const REMARKS = {
  still: "Nothing moves.",
  uncertain: "Cannot tell whether something moves.",
  warming_up: "Cannot tell yet: warming up.",
  no_texture: "Cannot tell: the picture has too little texture.",
  scene_cut: "Cannot tell: the scene has just changed.",
  masks_off: "Masks are switched off.",
};

// Without a frame the list is cleared, as an old one must not pass for the present.
export function showObjects(frame) {
  const objects = frame?.objects ?? [];
  setText($("count"), frame?.known || objects.length ? frame.count : "–");
  setText($("remark"), frame ? remark(frame) : "Cannot tell: no frames.");
  fill($("objects"), objects, () => fromTemplate("object-row"), (row, object) => update(row, object, frame.mirror));
}

function remark({ count, objects, status }) {
  if (count > objects.length) return `and ${count - objects.length} smaller ones`;
  return REMARKS[status] ?? "";
}

function update(row, { id, colour, share, velocity: [x, y], age, confidence }, mirror) {
  row.style.setProperty("--colour", colour);
  setText(row.querySelector("b"), id);
  setText(row.querySelector("span"), Math.round(Math.hypot(x, y)));
  row.querySelector("i").style.rotate = `${Math.atan2(y, mirror ? -x : x)}rad`;
  setText(row.cells[2], `${(100 * share).toFixed(1)}%`);
  setText(row.cells[3], duration(age));
  row.querySelector("progress").value = confidence;
}
