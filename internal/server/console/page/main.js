// The console's frame: which page the address stands for.

import { recall, shownRef } from "./address.js";
import { showBans } from "./bans.js";
import { byId } from "./dom.js";
import { showList } from "./list.js";
import { showRoom } from "./room.js";
import { showServer } from "./server.js";
import { showStored } from "./stored.js";

const forever = new AbortController().signal;
showServer(forever);
const followAddress = showList(forever);

let shown = new AbortController();

function route() {
  const ref = shownRef();
  const page = ref ? "room" : recall("page") === "stored" ? "store" : "overview";
  shown.abort();
  shown = new AbortController();
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== page;
  document.body.dataset.page = page;
  document.title = "Warren console";
  if (page === "room") showRoom(ref, shown.signal);
  else if (page === "store") showStored(shown.signal);
  else showBans(shown.signal);
  return byId(page);
}

route();
addEventListener("hashchange", () => {
  route().focus({ preventScroll: true });
  scrollTo(0, 0);
  followAddress();
});
addEventListener("keydown", event => {
  if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    byId("filter").focus();
  }
});
for (const button of byId("sections").querySelectorAll("button")) {
  button.onclick = () => { byId(button.value).scrollIntoView(); };
}
