// The list of events. A recording's run from first to last and seek on a click; a live source's newest is on top.

import { $, fill, fromTemplate, setText } from "./dom.js";
import { arrow, clock, duration } from "./format.js";

const SENTENCES = {
  start: () => "Motion starts",
  end: () => "Motion ends",
  enter: ({ object_id, name }) => `#${object_id} enters ${name}`,
  leave: ({ object_id, name }) => `#${object_id} leaves ${name}`,
  cross: ({ object_id, name, direction }, mirror) => `#${object_id} crosses ${name} ${arrow(direction, mirror)}`,
};

export class EventList {
  #listed = [];
  #shown = [];

  constructor({ onSeek }) {
    $("events").onclick = ({ target }) => {
      const index = [...$("events").children].indexOf(target.closest("li"));
      if (index >= 0) onSeek(this.#listed[index].timestamp);
    };
  }

  show({ events = [], recording, frame }, mirror) {
    const latest = recording && frame ? events.findLastIndex((event) => event.timestamp <= frame.time) : -1;
    const shown = [events, mirror, latest];
    if (shown.every((part, index) => part === this.#shown[index])) return;
    const moved = latest !== this.#shown[2];
    this.#shown = shown;
    this.#listed = recording ? events : events.toReversed();
    $("no-events").hidden = events.length > 0;
    fill($("events"), this.#listed, () => fromTemplate("event-row"), (row, event, index) => {
      const button = row.firstElementChild;
      const [time, sentence, length] = button.children;
      button.disabled = !recording;
      button.setAttribute("aria-current", index === latest);
      setText(time, event.time ? new Date(event.time).toLocaleTimeString() : clock(event.timestamp, 1));
      setText(sentence, (sentence.title = SENTENCES[event.type](event, mirror)));
      setText(length, event.duration === null ? "" : duration(event.duration));
    });
    if (moved && latest >= 0) reveal($("events").children[latest]);
  }
}

// Scrolls the list alone, unless the user is about to click in it. scrollIntoView would move the page too.
function reveal(row) {
  const list = row.closest(".scroll");
  if (list.matches(":hover")) return;
  const lowest = row.offsetTop + row.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), row.offsetTop);
}
