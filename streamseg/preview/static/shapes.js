// Zones and lines as one list of {kind, name, points}, where `kind` is the setting that holds the shape.

import { arrow } from "./format.js";

export const KINDS = {
  zones: { noun: "zone", named: true },
  lines: { noun: "line", named: true },
  ignore: { noun: "ignore zone", named: false },
  watch: { noun: "watch zone", named: false },
};

export class Shapes {
  selected = null; // an index into `all`

  constructor(settings) {
    this.settings = settings;
  }

  get all() {
    const values = this.settings.values ?? {};
    return Object.entries(KINDS).flatMap(([kind, { noun, named }]) =>
      Object.entries(values[kind] ?? {}).map(([key, points]) => ({
        kind,
        name: named ? key : `${noun} ${Number(key) + 1}`,
        points,
      })),
    );
  }

  // Returns the new shape's index.
  add(kind, points) {
    const taken = this.#names(kind);
    let number = 1;
    while (taken.includes(`${KINDS[kind].noun} ${number}`)) number++;
    this.#store(kind, [...this.all, { kind, name: `${KINDS[kind].noun} ${number}`, points }]);
    return this.all.findLastIndex((shape) => shape.kind === kind);
  }

  move(index, points, gesture = null) {
    const shape = this.all[index];
    this.#store(shape.kind, this.all.with(index, { ...shape, points }), gesture);
  }

  rename(index, name) {
    const shape = this.all[index];
    if (!name || name === shape.name) return;
    if (this.#names(shape.kind).includes(name)) this.settings.refuse(`another ${KINDS[shape.kind].noun} is called “${name}”`);
    else this.#store(shape.kind, this.all.with(index, { ...shape, name }));
  }

  remove(index) {
    this.selected = null;
    this.#store(this.all[index].kind, this.all.toSpliced(index, 1));
  }

  #names(kind) {
    return this.all.filter((shape) => shape.kind === kind).map(({ name }) => name);
  }

  #store(kind, shapes, gesture = null) {
    const pairs = shapes.filter((shape) => shape.kind === kind).map(({ name, points }) => [name, points]);
    const value = KINDS[kind].named ? Object.fromEntries(pairs) : pairs.map(([, points]) => points);
    this.settings.change({ [kind]: value }, gesture);
  }
}

// A zone's visits or a line's crossings, as text; empty if they are not known.
export function countText({ kind, name }, counts, mirror) {
  const table = { zones: counts?.visits, lines: counts?.crossings }[kind];
  if (!table || !Object.hasOwn(table, name)) return "";
  if (kind === "zones") return `${table[name]} ${table[name] === 1 ? "visit" : "visits"}`;
  return Object.entries(table[name]).map(([direction, count]) => `${arrow(direction, mirror)} ${count}`).join("  ");
}
