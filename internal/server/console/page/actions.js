// Kick, close, delete, lift and reveal, each behind a dialog.

import { linkTo, shownRef } from "./address.js";
import { Unreachable, post } from "./api.js";
import { byId, make, typed, write } from "./dom.js";
import { memberName, quoted, some } from "./format.js";

/**
 * @import { Ban, Member, Room } from "./api.js"
 * @typedef {{title: string, text: string, verb: string, harmless?: boolean, warning?: string, fields?: [string, HTMLInputElement][]}} Question
 * @typedef {Pick<import("./api.js").Stored, "ref" | "game" | "name" | "life" | "playing" | "members" | "occupied">} Target a room, as the operator saw it
 */

const dialog = typed("ask", HTMLDialogElement);
const [confirm, cancel] = [typed("ask-do", HTMLButtonElement), byId("ask-cancel")];
cancel.onclick = () => { dialog.close(); };

/** How long an outcome is shown, in milliseconds. */
const ANNOUNCED_FOR = 8000;

/**
 * Does something once it is confirmed. What has been sent cannot be cancelled, so if the dialog is closed by then, its outcome is announced.
 * @param {Question} question
 * @param {() => Promise<string>} act returns what to say when it is done
 */
function ask({ title, text, verb, harmless = false, warning = "", fields = [] }, act) {
  const outcome = byId("ask-outcome");
  write(byId("ask-title"), title);
  write(byId("ask-text"), text);
  write(byId("ask-warning"), warning);
  write(outcome, "");
  write(confirm, verb);
  write(cancel, "Cancel");
  confirm.disabled = false;
  confirm.classList.toggle("danger", !harmless);
  byId("ask-fields").replaceChildren(...fields.map(([label, input]) => make("label", "", label, input)));
  const form = byId("ask-form");
  const submit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    confirm.disabled = true;
    write(cancel, "Close");
    write(outcome, "Sent, and waiting for the server. Closing this does not take it back.");
    const what = title.replace(/\?$/, "");
    const notice = byId("status").appendChild(make("p", "", `${what}: sent, but not yet answered. It may still be carried out.`));
    const stillAsking = () => dialog.open && form.onsubmit === submit;
    try {
      write(notice, await act());
      if (stillAsking()) dialog.close();
      setTimeout(() => { notice.remove(); }, ANNOUNCED_FOR);
    } catch (error) {
      const why = error instanceof Unreachable ? "It was sent, but the connection failed, so it may or may not have been carried out." : sentence(error);
      if (stillAsking()) {
        notice.remove();
        write(outcome, why);
        confirm.disabled = false;
      } else {
        const dismiss = Object.assign(make("button", "", "OK"), { onclick() { notice.remove(); } });
        notice.replaceChildren(`${what}: ${why}`, dismiss);
      }
    }
  };
  form.onsubmit = submit;
  dialog.showModal();
}

/** @param {unknown} error */
function sentence(error) {
  const text = (error instanceof Error ? error.message : String(error)).trim();
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}

/** @param {{game: string, name: string}} room */
function roomName({ game, name }) {
  return `${quoted(name)} of ${quoted(game)}`;
}

/**
 * @param {Room} room
 * @returns {Target}
 */
export function targetOf(room) {
  const NAMED = 5;
  return { ...room, playing: room.members.slice(0, NAMED).map(memberName), members: room.members.length, occupied: room.members.length > 0 };
}

/** @param {Target} room */
function whoIsPlaying({ playing, members, occupied }) {
  if (members > 0) return `Playing now: ${some(playing, members)}.`;
  return occupied ? "Seats are taken in it, though it is not hosted here." : "";
}

/**
 * @param {Room} room
 * @param {Member} member
 */
export function kick({ ref, life }, member) {
  const [who, reason] = [quoted(memberName(member)), Object.assign(make("input"), { name: "reason", maxLength: 200, autocomplete: "off" })];
  const text = `Member ${member.id} loses its seat. Its ticket or JWT is refused for 10 minutes, and while the room is closed to newcomers.`;
  ask({ title: `Kick ${who}?`, text, verb: "Kick", fields: [["Reason, which the member is told", reason]] }, async () => {
    await post("kick", ref, { life, member: member.id, reason: reason.value });
    return `Kicked ${who}.`;
  });
}

/**
 * @param {Ban} ban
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
 * @param {Target} room
 */
async function end(action, room) {
  const from = shownRef();
  await post(action, room.ref, { life: room.life });
  if (from && from === shownRef()) location.hash = linkTo("");
  return `${action === "close" ? "Closed" : "Deleted"} ${roomName(room)}.`;
}

/** @param {Target} room */
export function closeRoom(room) {
  const text = "The room ends for all its members. What it has stored stays, and it can be joined again.";
  ask({ title: `Close ${roomName(room)}?`, text, warning: whoIsPlaying(room), verb: "Close room" }, () => end("close", room));
}

/**
 * @param {Target} room
 * @param {() => void} [ended] is called whatever the outcome
 */
export function deleteRoom(room, ended) {
  const text = `${room.occupied ? "The room ends for all its members." : "Nobody is playing."} Its objects, saves, tickets and passphrase are removed from the store. This cannot be undone.`;
  ask({ title: `Delete ${roomName(room)}?`, text, warning: whoIsPlaying(room), verb: "Delete room" }, () => end("delete", room).finally(ended));
}

/**
 * @param {Room} room
 * @param {(pass: import("./api.js").Pass) => void} granted
 */
export function reveal(room, granted) {
  const text = "These are members’ own objects, private fields, entities that are shown only to some, and what members send to chosen receivers. " +
    "They are shown for 10 minutes, and the server logs this request.";
  ask({ title: `Show the private values of ${roomName(room)}?`, text, verb: "Show them", harmless: true }, async () => {
    granted(/** @type {import("./api.js").Pass} */ (await post("reveal", room.ref, { life: room.life })));
    return "The request for private values has been logged.";
  });
}
