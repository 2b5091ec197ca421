// Asks the server for pictures, shows them with their figures, and sends changed settings back.

import { ZoneEditor } from "./zones.js";

const IN_FLIGHT = 2; // requests under way, so that a tunnel's round trip does not halve the rate
const SILENCE = 2; // seconds without a frame before the picture is marked as old
const PATIENCE = 10_000; // milliseconds without an answer before the connection counts as lost
const REMARKS = {
  still: "Nothing moves.",
  warming_up: "Cannot tell yet: warming up.",
  no_texture: "Cannot tell: the picture has too little texture.",
  scene_cut: "Cannot tell: the scene has just changed.",
  masks_off: "Masks are switched off.",
};

const $ = (id) => document.getElementById(id);
const address = (path) => new URL(path + location.search, location.href); // keeps the token
const wish = { stream: 0, view: "overlay", mirror: false };
const editor = new ZoneEditor({
  svg: $("zones"),
  chips: $("chips"),
  button: $("draw"),
  hint: $("hint"),
  onChange: (ignore) => adjust({ ignore }),
});
let settings = null; // as the server last reported them
const unsent = new Map(); // changes by stream
let sending = false;

function connect() {
  const socket = new WebSocket(address("live").href.replace(/^http/, "ws"));
  let picture, watchdog;
  let shown = Promise.resolve();
  const ask = () => {
    if (socket.readyState !== WebSocket.OPEN) return;
    clearTimeout(watchdog);
    if (document.hidden) return void setTimeout(ask, 250);
    watchdog = setTimeout(lose, PATIENCE);
    const width = Math.max(320, Math.round($("stage").clientWidth * devicePixelRatio));
    socket.send(JSON.stringify({ ...wish, width }));
  };
  const lose = () => {
    clearTimeout(watchdog);
    socket.onclose = socket.onmessage = null;
    socket.close();
    shown.then(showOffline);
    setTimeout(connect, 1000);
  };
  socket.onopen = () => Array.from({ length: IN_FLIGHT }, ask);
  socket.onclose = lose;
  socket.onmessage = ({ data }) => {
    if (data instanceof Blob) return void (picture = data);
    const jpeg = picture;
    shown = shown.then(() => show(JSON.parse(data), jpeg)).catch(console.error).then(ask);
  };
}

async function show(report, jpeg) {
  const bitmap = report.frame && (await createImageBitmap(jpeg));
  showStreams(report.streams);
  if (report.wish.stream !== wish.stream) return;
  if (report.settings) {
    settings = report.settings;
    showSettings();
  }
  $("controls").disabled = !settings;
  if (bitmap) showFrame(report, bitmap);
  showState(report.state ?? "connecting", noticeFor(report));
  $("fps").textContent = report.silence == null ? "–" : report.fps.toFixed(1);
  $("dropped").textContent = report.dropped?.toLocaleString("en", { notation: "compact" }) ?? "–";
}

function noticeFor({ state, silence }) {
  if (state === "ended" || state === "failed") return `The stream has ${state}`;
  if (silence == null) return "Waiting for the first frame";
  return silence > SILENCE ? `No new frame for ${Math.round(silence)} s` : "";
}

function showState(state, notice) {
  if ($("state").dataset.state !== state) $("state").textContent = $("state").dataset.state = state;
  $("notice").textContent = notice;
  $("notice").hidden = !notice;
  if (notice) {
    // An old list must not pass for the present.
    $("objects").replaceChildren();
    $("count").textContent = $("age").textContent = "–";
    $("remark").textContent = "Cannot tell: no frames.";
  }
}

function showOffline() {
  showState("offline", "No connection to streamseg. Trying again…");
  $("fps").textContent = "–";
  $("controls").disabled = true;
  editor.cancel();
}

function showStreams(names) {
  const menu = $("streams");
  if (JSON.stringify(names) !== menu.dataset.names) {
    menu.dataset.names = JSON.stringify(names);
    menu.replaceChildren(...names.map((name) => new Option(name)));
    chooseStream(wish.stream < names.length ? wish.stream : 0);
  }
}

function chooseStream(number) {
  if (number !== wish.stream) settings = null;
  const menu = $("streams");
  const name = menu.options[number]?.textContent ?? "";
  menu.selectedIndex = wish.stream = number;
  menu.hidden = menu.length < 2;
  $("name").hidden = !menu.hidden;
  $("name").textContent = $("name").title = name;
  document.title = name ? `${name} · streamseg` : "streamseg";
  $("download").href = address(`streams/${number}/streamseg.toml`);
  $("controls").disabled = !settings;
  $("picture").width = 0;
  editor.cancel();
}

function chooseView(chosen) {
  wish.view = chosen.value;
  for (const button of $("views").children) button.setAttribute("aria-pressed", button === chosen);
  $("about").textContent = chosen.dataset.about;
  if (wish.view === "flow") editor.cancel();
}

function showFrame({ frame, wish: { view, mirror } }, bitmap) {
  const canvas = Object.assign($("picture"), { width: bitmap.width, height: bitmap.height });
  canvas.getContext("2d").drawImage(bitmap, 0, 0);
  bitmap.close();
  Object.assign(canvas.dataset, { view, mirror, index: frame.index });
  $("well").style.setProperty("--aspect", frame.aspect);
  // Zones follow the picture on screen, which may be a request behind the controls.
  editor.mirror = mirror;
  $("zones").toggleAttribute("hidden", view === "flow");
  $("format").textContent = [frame.size.join("×"), settings?.preset, `frame ${frame.index}`].join(" · ");
  $("age").textContent = frame.age === null ? "–" : `${Math.round(frame.age * 1000)} ms`;
  $("count").textContent = frame.known ? frame.count : "–";
  const unlisted = frame.count - frame.objects.length;
  $("remark").textContent = unlisted ? `and ${unlisted} smaller ones` : (REMARKS[frame.status] ?? "");
  $("objects").replaceChildren(...frame.objects.map((object) => row(object, mirror)));
}

function row({ id, colour, share, velocity: [x, y], age, confidence }, mirror) {
  const tr = $("row").content.firstElementChild.cloneNode(true);
  tr.style.setProperty("--colour", colour);
  tr.querySelector("b").textContent = id;
  tr.querySelector("span").textContent = Math.round(Math.hypot(x, y));
  tr.querySelector("i").style.rotate = `${Math.atan2(y, mirror ? -x : x)}rad`;
  tr.cells[2].textContent = `${(100 * share).toFixed(1)}%`;
  tr.cells[3].textContent = age < 100 ? `${age.toFixed(1)} s` : `${Math.round(age / 60)} min`;
  tr.querySelector("progress").value = confidence;
  return tr;
}

function showSettings() {
  if (sending || !settings) return;
  $("sensitivity").value = settings.sensitivity;
  $("level").textContent = settings.sensitivity.toFixed(2);
  editor.zones = settings.ignore;
}

// One request at a time, so that the last change wins.
async function adjust(change) {
  unsent.set(wish.stream, { ...unsent.get(wish.stream), ...change });
  if (sending) return;
  sending = true;
  for (const [stream, values] of unsent) {
    unsent.delete(stream);
    const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(values) };
    const fault = await fetch(address(`streams/${stream}/settings`), request).then(
      (response) => (response.ok ? "" : response.text()),
      () => "no connection",
    );
    $("fault").textContent = `Not applied: ${fault}`;
    $("fault").hidden = !fault;
    if (!fault && settings && stream === wish.stream) Object.assign(settings, values);
  }
  sending = false;
  showSettings();
}

for (const button of $("views").children) button.onclick = () => chooseView(button);
$("streams").onchange = () => chooseStream($("streams").selectedIndex);
$("mirror").onchange = () => (wish.mirror = $("mirror").checked);
$("draw").addEventListener("click", () => {
  if (wish.view === "flow") chooseView($("views").firstElementChild);
  $("well").scrollIntoView({ block: "nearest" });
});
$("sensitivity").oninput = ({ target: { valueAsNumber: sensitivity } }) => {
  $("level").textContent = sensitivity.toFixed(2);
  adjust({ sensitivity });
};
wish.mirror = $("mirror").checked;
chooseView($("views").firstElementChild);
connect();
