// The state of the source and of the connection: the pill, the notice over the picture, and the figures.

import { $, setText } from "./dom.js";

const SILENCE = 2; // seconds without a frame before the picture is marked as old
const TROUBLES = {
  unresponsive: "streamseg does not answer.",
  offline: "No connection to streamseg. Trying again…",
  stopped: "streamseg has stopped. The page goes on when it runs again.",
  refused: "The token in this address was refused. Open the address that streamseg printed.",
};

let failure = null; // the last one reported, which may be why streamseg has stopped

// Returns whether the picture stands for the present.
export function showStatus({ status, recording, frame }, playing) {
  const { state = "connecting", error, silence, fps, dropped } = status ?? {};
  failure = error;
  const over = state === "ended" || state === "failed";
  let notice = "";
  if (error) notice = error;
  else if (over) notice = `The stream has ${state}`;
  else if (!frame) notice = "Waiting for the first frame";
  else if (silence > SILENCE) notice = `No new frame for ${Math.round(silence)} s`;
  else if (state === "reconnecting") notice = "The source is lost. Reconnecting…";
  const motion = recording?.time === null ? "working" : playing ? "playing" : "paused";
  show(recording && !over ? motion : state, notice);
  $("well").classList.toggle("behind", motion === "working");
  $("figures").hidden = Boolean(recording);
  setText($("fps"), over || silence == null ? "–" : fps.toFixed(1));
  setText($("age"), notice || frame.age === null ? "–" : `${Math.round(frame.age * 1000)} ms`);
  setText($("dropped"), dropped?.toLocaleString("en", { notation: "compact" }) ?? "–");
  return !notice;
}

export function showTrouble(trouble) {
  const cause = trouble === "stopped" && failure ? `${failure}\n` : "";
  show(trouble, cause + TROUBLES[trouble]);
  for (const id of ["fps", "age"]) setText($(id), "–");
}

function show(state, notice) {
  $("state").dataset.state = state;
  setText($("state"), state);
  setText($("notice"), notice);
  $("notice").hidden = !notice;
}
