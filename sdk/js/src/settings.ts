import { choice, whole } from "./errors.js";
import type { Labels } from "./lobby.js";

/** The URL of a room of one seat inside this page or process. */
export const offline = "offline:";

/** Settings are fixed when a room is created. */
export interface Settings {
  /** In a mesh (the default) each member has a link to every other, and in a hub only one, to the server. */
  mode?: "mesh" | "hub";
  /** 8 in a mesh and 256 in a hub by default. */
  seats?: number;
  /** Ticks a second, from 1 to 60. The default is 10, or 30 in a game with inputs. */
  rate?: number;
  /** The ticks between updates of motion that is out of view. The default is 25. */
  farEvery?: number | "never";
  /** Lets the longest-standing member present answer knocks and kick. */
  moderated?: boolean;
  /** Has the room deleted so many milliseconds after it empties, saves and all. By default a room with objects stays. */
  keep?: number;
  /** A room with labels is listed in the lobby. */
  labels?: Labels;
}

/** @internal Returns settings as the core takes them. */
export function flatSettings({ mode = "mesh", seats = 0, rate = 0, farEvery = 0, moderated, keep = 0, labels }: Settings = {}) {
  const hub = choice("a room's mode", mode, ["mesh", "hub"]) === 1;
  return { hub, moderated, seats, rate, farEvery: farEvery === "never" ? -1 : farEvery, labels, keep: whole("keep", keep) };
}
