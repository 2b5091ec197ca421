// The sliders. Sizes and times span several powers of ten, so each slider steps through a list of values.

import { $, setText } from "./dom.js";

const SLIDERS = {
  sensitivity: {
    stops: Array.from({ length: 101 }, (_, index) => index / 100),
    label: (value) => value.toFixed(2),
  },
  min_size: {
    stops: [0, 0.00005, 0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1],
    label: (share) => `${Number((100 * share).toPrecision(2))}%`,
  },
  hold_time: {
    stops: [0, 0.5, 1, 2, 3, 5, 10, 15, 20, 30, 45, 60, 90, 120, 300, 600, 1800, 3600],
    label: (seconds) => (seconds < 120 ? `${seconds} s` : `${Number((seconds / 60).toFixed(1))} min`),
  },
};

export function connectSliders(settings) {
  for (const [key, { stops }] of Object.entries(SLIDERS)) {
    Object.assign($(key), {
      max: stops.length - 1,
      oninput: ({ target }) => settings.change({ [key]: stops[target.value] }, key),
      onchange: () => settings.endGesture(),
    });
  }
}

export function showSliders(values) {
  for (const [key, { stops, label }] of Object.entries(SLIDERS)) {
    const text = values ? label(values[key]) : "–";
    setText($(key).nextElementSibling, text);
    $(key).setAttribute("aria-valuetext", text);
    if (!values) continue;
    const distances = stops.map((stop) => Math.abs(stop - values[key]));
    $(key).value = distances.indexOf(Math.min(...distances));
  }
}
