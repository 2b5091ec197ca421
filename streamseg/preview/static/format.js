// Numbers as the page writes them.

const ARROWS = { left: "←", right: "→", up: "↑", down: "↓" };
const MIRRORED = { left: "right", right: "left" };

// 83.5 is "1:23.50".
export function clock(seconds, decimals = 2) {
  const rounded = Number(Math.max(seconds, 0).toFixed(decimals));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals + 3, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export const duration = (seconds) => (seconds < 100 ? `${seconds.toFixed(1)} s` : `${Math.round(seconds / 60)} min`);

// A direction in the camera's picture, as it looks on the screen.
export const arrow = (direction, mirror) => ARROWS[(mirror && MIRRORED[direction]) || direction];
