import { loadCore } from "./core.js";
import { choice, whole, wrongType } from "./errors.js";
import { Game } from "./game.js";
import type { Labels } from "./lobby.js";
import type { ZoneId } from "./member.js";
import { Requests } from "./protocol.js";
import { Room } from "./room.js";
import { Seat } from "./seat.js";

/** The URL of a room of one seat inside this page or process. */
export const offline = "offline:";

/** Settings are fixed when a room is created. */
export interface Settings {
  /** In a mesh (the default) each member has a link to every other, and in a hub only one, to the server. */
  mode?: "mesh" | "hub";
  /** 8 in a mesh and 256 in a hub by default. */
  seats?: number;
  /** Ticks a second, from 1 to 60. The default is 10. */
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

export interface JoinOptions {
  /**
   * It is created if it does not exist. Without it, join enters any open room that has settings.labels,
   * or creates one. With no labels either, it creates an unlisted room whose name is a short code.
   */
  room?: string;
  /** Rejects with NoRoomError rather than create the room. */
  existing?: boolean;
  /** These count only when this call creates the room. */
  settings?: Settings;
  /** Where the member starts, unless its ticket is to a kept seat. */
  zone?: ZoneId;
  name?: string;
  /** From Room.ticket: be that member again. */
  ticket?: string | null | undefined;
  /** Set by the room's creator, and asked of everyone after. */
  passphrase?: string;
  /** At most 4 KiB, from marshal, for the moderator's Knock and the others' Member. */
  token?: Uint8Array;
  /** A JWT, where the server asks for one. Its subject stands for a ticket. */
  auth?: string | undefined;
  /** Keeps this member's address from the others in a mesh. */
  relayOnly?: boolean;
  /** In a mesh with labels, connects directly to the others who set it, although that shows strangers this member's address. */
  direct?: boolean;
  /** Makes this member's network worse, each way: lag and jitter in milliseconds, and loss from 0 to 1. */
  simulate?: { lag?: number; jitter?: number; loss?: number };
  /** Gets warnings, such as the first clamped value of each field. The default is console.warn. */
  warn?: (message: string) => void;
  /** Bounds the joining, not the stay. */
  signal?: AbortSignal;
}

/** Takes a seat in a room on the server at url, such as "ws://127.0.0.1:7450". Members, objects and the zone's entities can then be read. */
export async function join(url: string | URL, game: Game, options: JoinOptions = {}): Promise<Room> {
  const { settings = {}, simulate = {}, token = new Uint8Array(), signal } = options;
  const { mode = "mesh", seats = 0, rate = 0, farEvery = 0 } = settings;
  if (!(game instanceof Game)) throw wrongType("join's game", "a Game", game);
  if (!(token instanceof Uint8Array)) throw wrongType("a member's token", "a Uint8Array", token);
  const core = await loadCore();
  signal?.throwIfAborted();

  const { room, existing, name, passphrase, auth, relayOnly, direct } = options;
  const out = new Requests(game.handleIn(core)).join(String(url), 0, {
    guest: undefined,
    room, existing, zone: options.zone ?? 0, name, ticket: options.ticket ?? "", passphrase, auth, token, relayOnly, direct,
    lag: simulate.lag ?? 0, jitter: simulate.jitter ?? 0, loss: simulate.loss ?? 0,
    hub: choice("a room's mode", mode, ["mesh", "hub"]) === 1, moderated: settings.moderated, seats, rate,
    farEvery: farEvery === "never" ? -1 : farEvery, labels: settings.labels, keep: whole("keep", settings.keep ?? 0),
  });

  const seat = new Seat(core, game, options.warn ?? ((message) => { console.warn(message); }));
  await seat.join(out, signal);
  return new Room(seat);
}
