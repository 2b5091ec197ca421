// A button for each view that the server offers, and a line about the chosen one.

import { $, fill, setText } from "./dom.js";

const ABOUT = {
  overlay: "What moves, with lasting ids. An arrow shows where the object is heading.",
  mask: "White where something moves.",
  cutout: "The picture where it moves, and nothing else.",
  blur: "The picture, blurred but for the objects.",
  clusters: "Tracked points with their trails. Parts of the scene that move alike share a colour.",
  flow: "Raw against boundary-aware flow. Hue is direction and strength is speed, relative to the median.",
  superpixels: "The small regions of even colour on which motion is judged.",
  evidence: "The belief that a pixel moves, before objects are verified: from black through red to yellow.",
  contact: "The ground in green, and the rest from yellow to red as contact nears.",
  frame: "The picture as it came in.",
};

// Zones have no place on a view that is made of several panels.
export const showsShapes = (view) => view !== "flow";

export function showViews(views, chosen) {
  fill($("views"), views, () => document.createElement("button"), (button, view) => {
    button.value = view;
    button.setAttribute("aria-pressed", view === chosen);
    setText(button, view);
  });
  setText($("about"), ABOUT[chosen] ?? "");
}
