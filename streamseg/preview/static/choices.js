// What the user has chosen to look at. It is kept in the address, so a reload or a bookmark returns to it.

const saved = new URLSearchParams(location.hash.slice(1));
const DELAY = 100; // milliseconds between writes: browsers limit how often the address may change
let timer;

export const choices = {
  source: saved.get("source"),
  view: saved.get("view") ?? "overlay",
  mirror: saved.has("mirror"),
  pausedAt: Number.isFinite(parseFloat(saved.get("t"))) ? parseFloat(saved.get("t")) : null,
};

export function choose(changes) {
  Object.assign(choices, changes);
  if (timer) return;
  save();
  timer = setTimeout(() => {
    timer = null;
    save();
  }, DELAY);
}

function save() {
  const { source, view, mirror, pausedAt } = choices;
  const pairs = Object.entries({ source, view, mirror: mirror ? 1 : null, t: pausedAt });
  const hash = `#${new URLSearchParams(pairs.filter(([, value]) => value !== null))}`;
  if (hash !== location.hash) history.replaceState(null, "", hash);
}
