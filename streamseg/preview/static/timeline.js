// The bars under a recording's playhead: how much of the picture moved, and when.

import { $ } from "./dom.js";

const LOWEST_BAR = 0.2; // of the height, so that the smallest motion shows beside the largest

// `activity.shares[i]` is the largest share of the picture that moved in step i after `start`.
export function paintTimeline({ start, end, analysed, complete }, { step, shares }) {
  const canvas = $("activity");
  const width = (canvas.width = Math.round(canvas.clientWidth * devicePixelRatio));
  const height = (canvas.height = Math.round(canvas.clientHeight * devicePixelRatio));
  const pen = canvas.getContext("2d");
  const style = getComputedStyle(canvas);
  const x = (seconds) => Math.round((seconds / (end - start || step)) * width);
  pen.fillStyle = style.getPropertyValue("--raised");
  pen.fillRect(0, 0, complete ? width : x(analysed - start), height);
  pen.fillStyle = style.color;
  const largest = Math.max(...shares);
  shares.forEach((share, index) => {
    const bar = share && height * (LOWEST_BAR + (0.9 - LOWEST_BAR) * Math.sqrt(share / largest));
    const left = x(index * step);
    pen.fillRect(left, height - bar, Math.max(x((index + 1) * step) - left, 1), bar);
  });
}
