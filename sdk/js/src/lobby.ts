import type { Input, Output } from "./bytes.js";
import { loadCore, request, unlessAborted } from "./core.js";
import { errorOf, whole, wrongType } from "./errors.js";
import { Game } from "./game.js";
import { Op, Unfinished } from "./protocol.js";

/** A game's own words about a room: at most 32, in 1,500 bytes. */
export type Labels = Readonly<Record<string, string>>;

export interface ListOptions {
  /** These must all be among a room's. With none, every listed room is returned. */
  labels?: Labels;
  /** The name of the last room of the page before. */
  after?: string | undefined;
  /** The size of a page: 100 by default, and at most 1,000. A shorter page is the last. */
  limit?: number;
  /** A JWT, where the server asks for one. */
  auth?: string | undefined;
  signal?: AbortSignal;
}

/** A room as the lobby last saw it. */
export interface Listing {
  name: string;
  labels: Labels;
  mode: "mesh" | "hub";
  seats: number;
  /** The seats that are taken. */
  members: number;
  /** Whether it asks for a passphrase. */
  locked: boolean;
  moderated: boolean;
}

/** Returns a page of the rooms that have labels and members and are open, in order of name. It lists only those of this game, with the same definitions. */
export async function list(url: string | URL, game: Game, options: ListOptions = {}): Promise<Listing[]> {
  if (!(game instanceof Game)) throw wrongType("list's game", "a Game", game);
  const core = await loadCore(), { signal } = options;
  signal?.throwIfAborted();
  const out = request(Op.list, game.handleIn(core)).text(String(url)).text(options.auth, "auth").text(options.after, "after");
  const started = checked(core.call(writeLabels(out.int(whole("limit", options.limit ?? 0)), options.labels)));
  started.u32(); // its first record is the handle
  const handle = started.u32();

  core.countRooms(1);
  try {
    for (;;) {
      const woken = core.woken(), reply = checked(core.call(request(Op.poll, handle)));
      if (reply.u32() !== Unfinished.working) return reply.list(() => readListing(reply));
      await unlessAborted(woken, signal);
    }
  } finally {
    core.call(request(Op.close, handle));
    core.countRooms(-1);
  }
}

function checked(reply: Input): Input {
  const error = errorOf(reply.u32(), reply.text());
  if (error) throw error;
  return reply;
}

function readListing(reply: Input): Listing {
  return {
    name: reply.text(), mode: reply.bool() ? "hub" : "mesh", seats: reply.u32(), members: reply.u32(), locked: reply.bool(), moderated: reply.bool(),
    labels: Object.fromEntries(reply.list((): [string, string] => [reply.text(), reply.text()])),
  };
}

/** @internal */
export function writeLabels(out: Output, labels: Labels = {}): Output {
  const given: unknown = labels;
  if (typeof given !== "object" || given === null || Symbol.iterator in given) throw wrongType("labels", "a plain object", labels);
  return out.list(Object.entries(labels), ([key, value]) => out.text(key).text(value, `label ${JSON.stringify(key)}`));
}
