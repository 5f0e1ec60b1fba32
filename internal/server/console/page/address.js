// What is shown is kept in the address's fragment, so that it outlasts a reload and can be passed on.

/** These are the list's, and so go along from page to page. */
const OF_THE_LIST = ["filter", "only", "order"];

/**
 * The fragment's parts that have, or lack, some keys. They are left encoded, since a room's name need not be UTF-8.
 * @param {string[]} keys
 */
function parts(keys, having = true) {
  return location.hash.slice(1).split("&").filter(part => part && keys.includes(part.split("=")[0] ?? "") === having);
}

/** The ref of the room that is shown, or "". */
export function shownRef() {
  return recall("game") && recall("room") ? [...parts(["game"]), ...parts(["room"])].join("&") : "";
}

/** @param {string} place a room's ref, "page=stored", or "" for the overview */
export function linkTo(place) {
  return `#${[place, ...parts(OF_THE_LIST)].filter(Boolean).join("&")}`;
}

/** @param {string} key */
export function recall(key) {
  return new URLSearchParams(location.hash.slice(1)).get(key) ?? "";
}

/**
 * A whole number, unless the address has none that fits so many bits.
 * @param {string} key
 * @param {number} bits
 */
export function recallNumber(key, bits) {
  const text = recall(key);
  return /^\d+$/.test(text) && Number(text) < 2 ** bits ? Number(text) : undefined;
}

/**
 * @param {string} key
 * @param {string | number} value or "" to forget it
 */
export function remember(key, value) {
  if (recall(key) === String(value)) return;
  const part = value === "" ? [] : [new URLSearchParams({ [key]: String(value) }).toString()];
  history.replaceState(null, "", `#${[...parts([key], false), ...part].join("&")}`);
}

/**
 * Gives a control its value from the address, and keeps its changes there. A select's first option goes unsaid.
 * @param {HTMLInputElement | HTMLSelectElement} control
 * @param {string} key
 * @param {() => void} changed
 */
export function bind(control, key, changed) {
  const box = control instanceof HTMLInputElement && control.type === "checkbox" ? control : undefined;
  if (box) box.checked = recall(key) ? recall(key) === "on" : box.defaultChecked;
  else control.value = recall(key);
  if (control instanceof HTMLSelectElement && control.selectedIndex < 0) control.selectedIndex = 0;
  control.oninput = () => {
    remember(key, !box ? control.value : box.checked === box.defaultChecked ? "" : box.checked ? "on" : "off");
    changed();
  };
}
