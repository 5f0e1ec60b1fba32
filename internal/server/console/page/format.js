// Numbers and names as they are shown.

/**
 * Spells out the characters that would be invisible, break a line, or reorder the text around them, and spaces at either end.
 * @param {string} text
 */
export function plain(text) {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}\u200b\u2060\ufeff]|^\s|\s$/gu, c => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/**
 * A name within a sentence, which its direction cannot disturb.
 * @param {string} text
 */
export function isolated(text) {
  return `\u2068${plain(text)}\u2069`;
}

/** @param {string} text */
export function quoted(text) {
  return `“${isolated(text)}”`;
}

/**
 * Lists the first few names of a number.
 * @param {string[]} names
 * @param {number} all
 */
export function some(names, all) {
  return names.map(isolated).join(", ") + (all > names.length ? ` and ${count(all - names.length)} more` : "");
}

/** @param {number} n */
export function count(n) {
  return Math.round(n).toLocaleString("en");
}

/**
 * Whole from 100 up, and below that to one decimal.
 * @param {number} n
 */
export function brief(n) {
  return n === 0 || n >= 99.95 ? count(n) : n.toFixed(1);
}

/** @param {number} n */
export function bytes(n) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.max(0, Math.min(Math.floor(Math.log10(n + 0.5) / 3), units.length - 1));
  return `${brief(n / 1000 ** power)} ${units[power] ?? ""}`;
}

/** @param {number} n bytes a second */
export function rate(n) {
  return `${bytes(n)}/s`;
}

/** @param {number} n */
export function millis(n) {
  return `${brief(n)} ms`;
}

/** @param {number} seconds */
export function duration(seconds) {
  for (const [size, unit] of /** @type {const} */ ([[86400, "days"], [3600, "h"], [60, "min"]])) {
    if (seconds >= 2 * size) return `${Math.floor(seconds / size)} ${unit}`;
  }
  return `${Math.floor(seconds)} s`;
}

/** @type {Record<string, string>} */
const PATHS = { none: "Out of reach", websocket: "WebSocket", udp: "UDP", webrtc: "WebRTC" };

/** @param {string} path */
export function pathName(path) {
  return PATHS[path] ?? path;
}

const FIRST_ENCOUNTER = 2 ** 31;

/** @param {number} id */
export function zoneName(id) {
  return id < FIRST_ENCOUNTER ? `Zone ${id}` : `Encounter ${id - FIRST_ENCOUNTER}`;
}

/** @param {import("./api.js").Member} member */
export function memberName(member) {
  return member.name || `member ${member.id}`;
}
