// The source's name in the header, or a menu if there are several.

import { $, fill, setText } from "./dom.js";

const LONGEST = 36; // characters of a name that fit a phone

export function showSources(names, current) {
  const menu = $("sources");
  const labels = shortened(names);
  fill(menu, names, () => new Option(), (option, name, index) => {
    if (option.value !== name) option.value = option.title = name;
    setText(option, labels[index]);
  });
  if (current !== null && menu.value !== current) menu.value = current;
  menu.hidden = names.length < 2;
  $("name").hidden = !menu.hidden;
  const label = labels[names.indexOf(current)] ?? "";
  setText($("name"), label);
  $("name").title = menu.title = current ?? "";
  const title = label ? `${label} · streamseg` : "streamseg";
  if (document.title !== title) document.title = title;
}

// Long paths lose their leading folders, as long as that keeps them apart.
function shortened(names) {
  const tails = names.map((name) => {
    const parts = name.split(/(?=[/\\])/);
    if (name.length <= LONGEST || parts.length < 2 || name.includes("://")) return name;
    while (parts.length > 1 && parts.join("").length >= LONGEST) parts.shift();
    return `…${parts.join("")}`;
  });
  const alike = (tail) => tails.indexOf(tail) !== tails.lastIndexOf(tail);
  return tails.map((tail, index) => (alike(tail) ? `${index + 1}: ${tail}` : tail));
}
