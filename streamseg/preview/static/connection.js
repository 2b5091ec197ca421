// The WebSocket to streamseg. It asks for reports, keeps their merged state, and reconnects.

const IN_FLIGHT = 2; // requests under way, so that a tunnel's round trip does not halve the rate
const SILENCE = 1800; // milliseconds without a message before the server counts as unresponsive
const PATIENCE = 10_000; // and before the connection is given up
const RETRY = 1000;
const GOING_AWAY = 1001;

const address = (path) => new URL(path + location.search, location.href); // keeps the token

export class Connection {
  serial = 0; // counts the messages sent; a report names the last one that it takes into account
  #socket = null;
  #timers = [];
  #owed = 0; // requests put off while the page is hidden
  #stopped = false;

  // `wish()` is what to show. `onTrouble` gets "unresponsive", "offline", "stopped" or "refused".
  constructor({ wish, onReport, onTrouble }) {
    Object.assign(this, { wish, onReport, onTrouble });
    document.addEventListener("visibilitychange", () => this.#ask(0));
  }

  // Tells the server the present wish, and perhaps changed settings. False without a connection.
  send(extra = {}) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return false;
    this.#socket.send(JSON.stringify({ ...this.wish(), serial: ++this.serial, ask: false, ...extra }));
    return true;
  }

  open() {
    const socket = (this.#socket = new WebSocket(address("live").href.replace(/^http/, "ws")));
    const state = {}; // a report holds only the parts that have changed
    let picture;
    let shown = Promise.resolve();
    const show = async (report, jpeg) => {
      Object.assign(state, report);
      if (jpeg) {
        state.bitmap?.close();
        state.bitmap = await createImageBitmap(jpeg);
      }
      if (socket === this.#socket) this.onReport(state);
    };
    socket.onopen = () => {
      this.#stopped = false;
      this.#owed = 0;
      this.#ask(IN_FLIGHT);
    };
    socket.onclose = ({ code }) => this.#lose(code === GOING_AWAY);
    socket.onmessage = ({ data }) => {
      this.#expect();
      if (data instanceof Blob) return void (picture = data);
      const report = JSON.parse(data);
      if (!("serial" in report)) return; // only a sign of life
      const jpeg = picture;
      picture = null;
      shown = shown.then(() => show(report, jpeg)).catch(console.error);
      shown.then(() => socket === this.#socket && this.#ask(1));
    };
  }

  #ask(count) {
    this.#owed += count;
    while (this.#owed && !document.hidden && this.send({ ask: true })) this.#owed--;
    this.#expect();
  }

  #expect() {
    this.#timers.forEach(clearTimeout);
    if (document.hidden || this.#socket?.readyState !== WebSocket.OPEN) return;
    this.#timers = [
      setTimeout(() => this.onTrouble("unresponsive"), SILENCE),
      setTimeout(() => this.#lose(false), PATIENCE),
    ];
  }

  async #lose(goodbye) {
    this.#timers.forEach(clearTimeout);
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
    this.#socket = null;
    this.#stopped ||= goodbye;
    // A WebSocket does not say why it failed, but a plain request does.
    const probe = fetch(address("./"), { method: "HEAD", signal: AbortSignal.timeout(RETRY) });
    const refused = await probe.then(({ status }) => status === 403, () => false);
    this.onTrouble(refused ? "refused" : this.#stopped ? "stopped" : "offline");
    setTimeout(() => this.open(), RETRY);
  }
}
