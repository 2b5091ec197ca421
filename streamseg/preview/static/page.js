// Joins the page's parts to each other and to the server's reports.

import { choices, choose } from "./choices.js";
import { Connection } from "./connection.js";
import { $ } from "./dom.js";
import { EventList } from "./events.js";
import { showObjects } from "./objects.js";
import { Overlay } from "./overlay.js";
import { clearPicture, showPicture, wantedWidth } from "./picture.js";
import { Player } from "./player.js";
import { Settings } from "./settings.js";
import { ShapeList } from "./shape-list.js";
import { Shapes } from "./shapes.js";
import { Sketch } from "./sketch.js";
import { connectSliders, showSliders } from "./sliders.js";
import { showSources } from "./sources.js";
import { stage } from "./stage.js";
import { showStatus, showTrouble } from "./status.js";
import { showViews, showsShapes } from "./views.js";

let source = null; // the one on screen: the chosen one, or the first if the server lacks that
let switchSerial = 0; // earlier reports are about another source

const connection = new Connection({
  wish: () => {
    const { source, view, mirror } = choices;
    return { source, view, mirror, width: wantedWidth(), time: player.time, playing: player.playing };
  },
  onReport,
  onTrouble,
});
const player = new Player({ onMove: tell });
const events = new EventList({ onSeek: (time) => player.pauseAt(time) });
const settings = new Settings({
  send: (change) => (connection.send({ source, change }) ? connection.serial : null),
  onChange: showSettings,
});
const shapes = new Shapes(settings);
const list = new ShapeList(shapes, { onSelect: select });
const overlay = new Overlay(shapes, { onSelect: select, onRename: (index) => list.editName(index) });
const sketch = new Sketch({
  onBegin: () => {
    select(null);
    if (!showsShapes(choices.view)) look({ view: "overlay" });
  },
  onDone: (kind, points) => overlay.focus(shapes.add(kind, points)),
});

function tell() {
  connection.send();
  return connection.serial;
}

function look(changes) {
  choose(changes);
  if (!showsShapes(choices.view)) sketch.cancel();
  tell();
}

function select(index) {
  shapes.selected = index;
  showSettings();
}

function showSettings() {
  showSliders(settings.values);
  overlay.show();
  list.show();
}

function leaveSource() {
  shapes.selected = null;
  sketch.cancel();
  settings.clear();
  clearPicture();
  showObjects(null);
  player.rewind();
}

function onReport(state) {
  if (state.serial < switchSerial) return;
  if (source !== null && state.source !== source) leaveSource();
  source = state.source;
  if (choices.source === null && source !== null) choose({ source });
  if (!state.views.includes(choices.view)) look({ view: "overlay" });
  showSources(state.sources, source);
  showViews(state.views, choices.view);
  showPicture(state);
  // Shapes follow the picture on screen, which may be a request behind the controls.
  stage.mirror = state.frame?.mirror ?? choices.mirror;
  $("shapes").hidden = !state.frame || !showsShapes(state.frame.view);
  $("shapes").inert = false;
  for (const tool of $("tools").children) tool.disabled = !state.frame;
  player.show(state);
  showObjects(showStatus(state, player.playing) ? state.frame : null);
  events.show(state, stage.mirror);
  settings.receive(state);
  overlay.show(state.counts);
  list.show(state.totals);
}

function onTrouble(trouble) {
  showTrouble(trouble);
  showObjects(null);
  if (trouble === "unresponsive") return;
  $("shapes").inert = true;
  sketch.cancel();
  settings.disconnect();
}

$("views").onclick = ({ target }) => target.value && look({ view: target.value });
$("mirror").checked = choices.mirror;
$("mirror").onchange = () => look({ mirror: $("mirror").checked });
$("sources").onchange = () => {
  choose({ source: (source = $("sources").value) });
  leaveSource();
  switchSerial = connection.serial;
};
connectSliders(settings);
connection.open();
