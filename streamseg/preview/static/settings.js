// The source's settings: changes, undo and the download. A change shows at once, until the server has answered.

import { $, isTyping, setText } from "./dom.js";

const UNDO_STEPS = 200;

export class Settings {
  #reported = null;
  #pending = []; // {serial, change}, sent but not yet answered
  #histories = new Map(); // by source: {before, gesture} for each change
  #history = [];
  #refusal = null;
  #lost = false;

  // `send(change)` returns the message's serial number, or null without a connection.
  constructor({ send, onChange }) {
    Object.assign(this, { send, onChange });
    $("undo").onclick = () => this.#undo();
    $("download").onclick = () => this.#download();
    addEventListener("keydown", (event) => {
      const undo = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key === "z";
      if (undo && !isTyping(event) && !$("controls").disabled) this.#undo();
    });
  }

  get values() {
    return this.#reported && Object.assign({}, this.#reported.values, ...this.#pending.map(({ change }) => change));
  }

  // Changes in a row that give the same `gesture`, such as a slider's while it is dragged, are undone together.
  change(change, gesture = null) {
    const before = Object.fromEntries(Object.keys(change).map((key) => [key, this.values[key]]));
    if (this.#apply(change) && (gesture === null || this.#history.at(-1)?.gesture !== gesture)) {
      this.#history.push({ before, gesture, serial: this.#pending.at(-1).serial });
      this.#history.splice(0, this.#history.length - UNDO_STEPS);
    }
    this.#show();
  }

  endGesture() {
    if (this.#history.length) this.#history.at(-1).gesture = null;
  }

  refuse(reason) {
    setText($("fault"), reason ? `Not applied: ${reason}` : "");
    $("fault").hidden = !reason;
  }

  receive({ source, settings, refusal, recording, serial }) {
    if (!this.#histories.has(source)) this.#histories.set(source, []);
    this.#history = this.#histories.get(source);
    this.#reported = settings;
    this.#pending = this.#pending.filter((sent) => sent.serial > serial);
    if (this.#lost) this.refuse("");
    if (refusal && refusal !== this.#refusal) {
      this.refuse(refusal.reason);
      if (this.#history.at(-1)?.serial === refusal.serial) this.#history.pop();
    }
    this.#refusal = refusal;
    this.#lost = false;
    $("controls").disabled = !settings;
    $("unwritten").hidden = !recording?.changed;
    this.#show();
  }

  // The last settings stay, so that they can still be downloaded.
  disconnect() {
    if (this.#pending.length) this.refuse("no connection");
    this.#pending = [];
    this.#lost = $("controls").disabled = true;
    this.#show();
  }

  // For another source.
  clear() {
    this.#reported = null;
    this.#pending = [];
    this.refuse("");
    $("controls").disabled = true;
    this.#show();
  }

  #apply(change) {
    const serial = this.send(change);
    this.#lost = serial === null;
    this.refuse(this.#lost ? "no connection" : "");
    if (!this.#lost) this.#pending.push({ serial, change });
    return !this.#lost;
  }

  #undo() {
    if (this.#history.length && this.#apply(this.#history.at(-1).before)) this.#history.pop();
    this.#show();
  }

  #show() {
    // Not `disabled`, which would drop the focus with the last step.
    $("undo").setAttribute("aria-disabled", !this.#history.length);
    $("download").disabled = !this.#reported;
    this.onChange();
  }

  async #download() {
    while (this.#pending.length) await new Promise(requestAnimationFrame);
    const href = URL.createObjectURL(new Blob([this.#reported.toml], { type: "application/toml" }));
    Object.assign(document.createElement("a"), { href, download: this.#reported.filename }).click();
    URL.revokeObjectURL(href);
  }
}
