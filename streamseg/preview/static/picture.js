// The picture and its caption.

import { $, setText } from "./dom.js";

let drawn = null;

export const wantedWidth = () => Math.max(320, Math.round($("stage").clientWidth * devicePixelRatio));

export function showPicture({ frame, settings, recording, bitmap }) {
  if (!frame) return clearPicture();
  const canvas = $("picture");
  if (bitmap !== drawn) {
    drawn = bitmap;
    Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
    canvas.getContext("2d").drawImage(bitmap, 0, 0);
    Object.assign(canvas.dataset, { view: frame.view, mirror: frame.mirror, time: frame.time });
    $("well").style.setProperty("--aspect", frame.aspect);
  }
  const place = recording?.draft ? "draft" : `frame ${frame.index}`;
  setText($("format"), [frame.size.join("×"), settings.preset, place].join(" · "));
  $("format").title = recording?.draft ? "Worked out from the last two seconds alone, so ids and masks may differ" : "";
}

export function clearPicture() {
  drawn = null;
  $("picture").width = 0;
  delete $("picture").dataset.view;
  setText($("format"), "");
}
