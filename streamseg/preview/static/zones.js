// Ignore zones on the picture. Corners are kept in the frame's own 0..1 coordinates, mirrored or not.

const NEAR = 8; // screen pixels within which two presses are the same place

export class ZoneEditor {
  #zones = [];
  #draft = null; // the corners so far, while drawing
  #press = null;
  #pointer = null;
  #mirror = false;

  constructor({ svg, chips, button, hint, onChange }) {
    Object.assign(this, { svg, chips, button, hint, onChange });
    button.addEventListener("click", () => (this.#draft ? this.#finish() : this.#setDraft([])));
    svg.addEventListener("pointerdown", (event) => {
      if (!this.#draft || event.button) return;
      svg.setPointerCapture(event.pointerId);
      this.#press = this.#pointer = this.#locate(event);
    });
    svg.addEventListener("pointermove", (event) => {
      if (!this.#draft) return;
      this.#pointer = this.#locate(event);
      this.#paint();
    });
    svg.addEventListener("pointerup", (event) => this.#press && this.#release(this.#locate(event)));
    svg.addEventListener("pointercancel", () => this.#setDraft(this.#draft));
    addEventListener("keydown", (event) => {
      if (!this.#draft) return;
      if (event.key === "Escape") this.cancel();
      if (event.key === "Enter") {
        event.preventDefault(); // or the focused button would begin another zone
        this.#finish();
      }
    });
    this.cancel();
  }

  set zones(zones) {
    this.#zones = zones;
    this.chips.replaceChildren(...zones.map((_, index) => this.#chip(index)));
    this.#paint();
  }

  set mirror(mirror) {
    if (mirror === this.#mirror) return;
    this.#mirror = mirror;
    this.#paint();
  }

  cancel() {
    this.#setDraft(null);
  }

  #setDraft(corners) {
    this.#draft = corners;
    this.#press = this.#pointer = null;
    this.svg.classList.toggle("drawing", corners !== null);
    this.button.setAttribute("aria-pressed", corners !== null);
    this.button.textContent = !corners ? "Draw a zone" : corners.length < 3 ? "Cancel" : "Finish";
    this.hint.textContent = corners
      ? "Drag a box on the picture, or click corners and end on the first."
      : "Motion inside a zone is ignored: a clock, a tree, the robot's own arm.";
    this.#paint();
  }

  #release(point) {
    const corners = this.#draft;
    if (!corners.length && !this.#near(point, this.#press)) this.#finish(box(this.#press, point));
    else if (!corners.length || ![corners[0], corners.at(-1)].some((corner) => this.#near(corner, point)))
      this.#setDraft([...corners, point]);
    else if (corners.length >= 3) this.#finish();
    else this.#setDraft(corners);
  }

  #finish(corners = this.#draft) {
    this.cancel();
    if (corners.length >= 3) this.#change([...this.#zones, corners]);
  }

  #change(zones) {
    this.zones = zones;
    this.onChange(zones);
  }

  #flip([x, y]) {
    return [this.#mirror ? 1 - x : x, y];
  }

  #locate({ clientX, clientY }) {
    const { left, top, width, height } = this.svg.getBoundingClientRect();
    const point = this.#flip([(clientX - left) / width, (clientY - top) / height]);
    return point.map((value) => Number(Math.min(1, Math.max(0, value)).toFixed(4)));
  }

  #near(a, b) {
    const { width, height } = this.svg.getBoundingClientRect();
    return Math.hypot((a[0] - b[0]) * width, (a[1] - b[1]) * height) < NEAR;
  }

  #chip(index) {
    const chip = document.createElement("button");
    chip.textContent = `Zone ${index + 1} ×`;
    chip.ariaLabel = `Remove zone ${index + 1}`;
    chip.onclick = () => this.#change(this.#zones.filter((_, other) => other !== index));
    chip.onpointerenter = chip.onfocus = () => this.svg.children[index].classList.add("marked");
    chip.onpointerleave = chip.onblur = () => this.svg.children[index]?.classList.remove("marked");
    return chip;
  }

  #paint() {
    const shape = (corners, kind) => {
      const polygon = document.createElementNS(this.svg.namespaceURI, kind === "corner" ? "polyline" : "polygon");
      polygon.setAttribute("points", corners.map((corner) => this.#flip(corner)).join(" "));
      polygon.setAttribute("class", kind);
      return polygon;
    };
    const shapes = this.#zones.map((corners) => shape(corners, "zone"));
    if (this.#draft?.length) {
      shapes.push(shape([...this.#draft, this.#pointer ?? this.#draft[0]], "draft"));
      shapes.push(...this.#draft.map((corner) => shape([corner, corner], "corner")));
    } else if (this.#press) shapes.push(shape(box(this.#press, this.#pointer), "draft"));
    this.svg.replaceChildren(...shapes);
  }
}

function box([x0, y0], [x1, y1]) {
  return [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];
}
