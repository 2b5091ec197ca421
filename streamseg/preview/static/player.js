// A recording's playhead and its controls. The page keeps the time, and the server shows the frame at that time.

import { choices, choose } from "./choices.js";
import { $, isTyping, setText } from "./dom.js";
import { clock } from "./format.js";
import { paintTimeline } from "./timeline.js";

const LEAD = 0.5; // seconds by which the playhead may run ahead of a server that is behind
const FREE_LEAD = 2.5; // and of one that keeps up, so that a slow connection loses frames but not speed
const INSTANT = 0.002; // seconds: less than any frame lasts, and more than timestamps are rounded by

export class Player {
  time = choices.pausedAt ?? 0;
  playing = choices.pausedAt === null;
  #recording = null;
  #frame = null;
  #limit = null; // how far the playhead may go; null until the picture has followed a seek
  #seekSerial = 0;
  #tick = 0;

  // `onMove()` tells the server, and returns that message's serial number.
  constructor({ onMove }) {
    this.onMove = onMove;
    const toggle = () => (this.playing ? this.pauseAt(this.#position) : this.#play());
    const back = () => this.pauseAt(this.#position - INSTANT);
    const forward = () => this.pauseAt(this.#recording.next ?? this.#position);
    const keys = { " ": toggle, ",": back, ".": forward };
    $("play").onclick = toggle;
    $("back").onclick = back;
    $("forward").onclick = forward;
    $("seek").oninput = ({ target }) => this.#seek(target.valueAsNumber);
    addEventListener("keydown", (event) => {
      const taken = event.defaultPrevented || isTyping(event) || event.ctrlKey || event.metaKey;
      const pressesControl = event.key === " " && event.target.matches("button, select, [type=checkbox]");
      if (!this.#recording || taken || pressesControl || !keys[event.key]) return;
      event.preventDefault();
      keys[event.key]();
    });
    requestAnimationFrame((now) => this.#advance(now));
  }

  pauseAt(time) {
    this.playing = false;
    this.#seek(time);
  }

  // For another source.
  rewind() {
    this.hide();
    this.playing = true;
    this.#seek(0);
  }

  hide() {
    this.#recording = this.#frame = null;
    $("player").hidden = true;
    setText($("progress"), "");
  }

  show({ recording, activity, frame, serial }) {
    if (!recording) return this.hide();
    this.#recording = recording;
    this.#frame = frame;
    const { start, end, time, behind, analysed, counted } = recording;
    if (serial >= this.#seekSerial && time !== null) {
      this.#limit = time + (behind ? LEAD : FREE_LEAD);
      this.time = Math.max(this.time, start);
      if (this.playing && recording.next === null) this.pauseAt(frame.time);
    } else if (this.#limit !== null) this.#limit = this.time;
    $("player").hidden = false;
    Object.assign($("seek"), { min: start, max: end });
    setText($("length"), clock(end));
    const share = Math.floor(100 * Math.min(Math.max((analysed - start) / (end - start) || 0, 0), 0.99));
    setText($("progress"), !recording.complete ? `${share}% analysed` : counted ? "" : "counting…");
    paintTimeline(recording, activity);
    this.#showControls();
  }

  // The time of the frame on screen, once that has caught up with the playhead.
  get #position() {
    return this.#limit === null ? this.time : (this.#frame?.time ?? this.time);
  }

  #play() {
    this.playing = true;
    this.#seek(this.#limit !== null && this.#recording.next === null ? 0 : this.time);
  }

  #seek(time) {
    this.time = Math.max(time, this.#recording?.start ?? 0);
    this.#limit = null;
    this.#seekSerial = this.onMove();
    choose({ pausedAt: this.playing ? null : this.time });
    this.#showControls();
  }

  #advance(now) {
    if (this.playing && this.#recording && this.#limit > this.time) {
      this.time = Math.min(this.time + (now - this.#tick) / 1000, this.#limit);
      this.onMove();
    }
    this.#tick = now;
    requestAnimationFrame((next) => this.#advance(next));
  }

  #showControls() {
    $("play").setAttribute("aria-label", this.playing ? "Pause" : "Play");
    $("seek").value = this.time;
    $("seek").setAttribute("aria-valuetext", clock(this.time, 1));
    setText($("time"), clock(this.#position));
  }
}
