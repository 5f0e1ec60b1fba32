// The console's frame. The address's fragment is the ref of the room that is shown, or empty for the server.

import { deleteStored } from "./actions.js";
import { showBans } from "./bans.js";
import { byId } from "./dom.js";
import { showList } from "./list.js";
import { showRoom } from "./room.js";
import { showServer } from "./server.js";

const forever = new AbortController().signal;
showServer(forever);
const refreshList = showList(forever);
byId("delete-stored").onclick = deleteStored;

let shown = new AbortController();

function route() {
  const ref = location.hash.slice(1);
  const names = new URLSearchParams(ref);
  const isRoom = Boolean(names.get("game") && names.get("room"));
  shown.abort();
  shown = new AbortController();
  byId("overview").hidden = isRoom;
  byId("room").hidden = !isRoom;
  document.title = "Warren console";
  if (isRoom) showRoom(ref, shown.signal);
  else showBans(shown.signal);
  return byId(isRoom ? "room" : "overview");
}

route();
addEventListener("hashchange", () => {
  route().focus();
  refreshList();
});
addEventListener("keydown", event => {
  if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    byId("filter").focus();
  }
});
