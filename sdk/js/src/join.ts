import { type Core, loadCore } from "./core.js";
import { wrongType } from "./errors.js";
import { Game } from "./game.js";
import type { ZoneId } from "./member.js";
import { Requests } from "./protocol.js";
import { Room } from "./room.js";
import { Seat } from "./seat.js";
import { type Master, Process } from "./serve.js";
import { flatSettings, offline, type Settings } from "./settings.js";

export interface JoinOptions {
  /**
   * It is created if it does not exist. Without it, join enters any open room that has settings.labels,
   * or creates one. With no labels either, it creates an unlisted room whose name is a short code.
   */
  room?: string;
  /** Rejects with NoRoomError rather than create the room. */
  existing?: boolean;
  /**
   * A random secret of at least 16 bytes. Those who quick-join with it land in one room or not at all.
   * Each waits 30 s for the rest, and then rejects with NoRoomError. With a room it is not used.
   */
  group?: string | undefined;
  /** How many are in the group, this joiner included: at most 16. */
  groupSize?: number | undefined;
  /** These count only when this call creates the room. */
  settings?: Settings;
  /** Where the member starts, unless its ticket is to a kept seat. In a trusted game everyone starts in zone 0. */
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
  /** A random secret of at least 16 bytes, which the game makes once and keeps. Where there are no JWTs it gives the player a subject. */
  guest?: string | null | undefined;
  /** With offline, it runs in this page or process as serve would. With any other URL it is not used. */
  master?: Master | undefined;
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
export function join(url: string | URL, game: Game, options: JoinOptions = {}): Promise<Room> {
  return joinIn(loadCore, String(url), game, options);
}

/** @internal Is join, in the core that is given for the URL. */
export async function joinIn(coreFor: (url: string) => Core | Promise<Core>, url: string, game: Game, options: JoinOptions): Promise<Room> {
  const { settings = {}, simulate = {}, token = new Uint8Array(), master, signal } = options;
  const warn = options.warn ?? ((message) => { console.warn(message); });
  if (!(game instanceof Game)) throw wrongType("join's game", "a Game", game);
  if (!(token instanceof Uint8Array)) throw wrongType("a member's token", "a Uint8Array", token);
  const core = await coreFor(url);
  signal?.throwIfAborted();

  const process = master && url === offline ? new Process(core, offline, game, { settings, warn }, master) : undefined;
  process?.run().catch(() => undefined); // the join is refused too, and says why
  try {
    const { room, existing, group, groupSize = 0, name, passphrase, auth, guest, relayOnly, direct } = options;
    const out = new Requests(game.handleIn(core)).join(url, process?.number ?? 0, {
      room, existing, group, groupSize, zone: options.zone ?? 0, name, ticket: options.ticket ?? "", passphrase, auth, guest: guest ?? "", token, relayOnly, direct,
      lag: simulate.lag ?? 0, jitter: simulate.jitter ?? 0, loss: simulate.loss ?? 0, ...flatSettings(settings),
    });
    const seat = new Seat(core, game, warn);
    await seat.join(out, signal);
    seat.onClose = () => process?.stop();
    return new Room(seat);
  } catch (error) {
    process?.stop();
    throw error;
  }
}
