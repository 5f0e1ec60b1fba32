// Kick, close, delete and lift, each behind a dialog.

import { post } from "./api.js";
import { byId, make, typed, write } from "./dom.js";
import { memberName, quoted } from "./format.js";

const dialog = typed("ask", HTMLDialogElement);
const confirm = typed("ask-do", HTMLButtonElement);
byId("ask-cancel").onclick = () => { dialog.close(); };

/**
 * Does something once it is confirmed. A failure stays in the dialog.
 * @param {{title: string, text: string, verb: string, fields?: [string, HTMLInputElement][]}} question
 * @param {() => Promise<string>} act returns what to say when it is done
 */
function ask({ title, text, verb, fields = [] }, act) {
  write(byId("ask-title"), title);
  write(byId("ask-text"), text);
  write(byId("ask-error"), "");
  write(confirm, verb);
  byId("ask-fields").replaceChildren(...fields.map(([label, input]) => make("label", "", label, input)));
  byId("ask-form").onsubmit = async event => {
    event.preventDefault();
    confirm.disabled = true;
    try {
      announce(await act());
      dialog.close();
    } catch (error) {
      write(byId("ask-error"), error instanceof Error ? error.message : String(error));
    }
    confirm.disabled = false;
  };
  dialog.showModal();
}

/** How long an outcome is shown, in milliseconds. */
const ANNOUNCED_FOR = 8000;

/** @param {string} text */
function announce(text) {
  const status = byId("status");
  write(status, text);
  setTimeout(() => { if (status.textContent === text) write(status, ""); }, ANNOUNCED_FOR);
}

/** @param {Partial<HTMLInputElement>} properties */
function input(properties) {
  return Object.assign(make("input"), { autocomplete: "off", spellcheck: false }, properties);
}

/** @param {string} ref */
function roomName(ref) {
  const names = new URLSearchParams(ref);
  return `${quoted(names.get("room") ?? "")} of ${quoted(names.get("game") ?? "")}`;
}

/**
 * @param {string} ref
 * @param {import("./api.js").Member} member
 */
export function kick(ref, member) {
  const [who, reason] = [quoted(memberName(member)), input({ name: "reason", maxLength: 200 })];
  const text = `Member ${member.id} loses its seat. Its ticket or JWT is refused for 10 minutes, and while the room is closed to newcomers.`;
  ask({ title: `Kick ${who}?`, text, verb: "Kick", fields: [["Reason, which the member is told", reason]] }, async () => {
    await post("kick", ref, { member: member.id, reason: reason.value });
    return `Kicked ${who}.`;
  });
}

/**
 * @param {import("./api.js").Ban} ban
 * @param {() => void} lifted
 */
export function lift(ban, lifted) {
  const who = quoted(ban.name || ban.subject || "a nameless member");
  const text = `The player may join ${ban.gameWide ? "" : `${quoted(ban.room)} of `}${quoted(ban.game)} again at once, on every node.`;
  ask({ title: `Lift the ban of ${who}?`, text, verb: "Lift ban" }, async () => {
    await post("lift", ban.ref);
    lifted();
    return `Lifted the ban of ${who}.`;
  });
}

/**
 * @param {"close" | "delete"} action
 * @param {string} ref
 */
async function end(action, ref) {
  await post(action, ref);
  if (location.hash.slice(1) === ref) location.hash = "";
  return `${action === "close" ? "Closed" : "Deleted"} ${roomName(ref)}.`;
}

/** @param {string} ref */
export function closeRoom(ref) {
  const text = "The room ends for all its members. What it has stored stays, and it can be joined again.";
  ask({ title: `Close ${roomName(ref)}?`, text, verb: "Close room" }, () => end("close", ref));
}

const DELETING = "The room ends for all its members, and its objects, tickets and passphrase are removed from the store. This cannot be undone.";

/** @param {string} ref */
export function deleteRoom(ref) {
  ask({ title: `Delete ${roomName(ref)}?`, text: DELETING, verb: "Delete room" }, () => end("delete", ref));
}

export function deleteStored() {
  const [game, room] = [input({ name: "game", required: true }), input({ name: "room", required: true })];
  ask({ title: "Delete a room by name", text: DELETING, verb: "Delete room", fields: [["Game", game], ["Room", room]] },
    () => end("delete", new URLSearchParams({ game: game.value, room: room.value }).toString()));
}
