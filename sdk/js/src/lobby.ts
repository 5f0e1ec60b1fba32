import { loadCore, unlessAborted } from "./core.js";
import { wrongType } from "./errors.js";
import { Game } from "./game.js";
import { type ListingInfo, readListingsRecord, Requests, Tag } from "./protocol.js";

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
  const core = await loadCore(String(url)), { signal } = options;
  signal?.throwIfAborted();
  const { after, limit, auth, labels } = options;
  const request = new Requests(core.open(new Requests(game.handleIn(core)).list(String(url), after, limit ?? 0, { auth, labels })));

  core.countRooms(1);
  try {
    for (;;) {
      const woken = core.woken(), reply = core.ask(request.poll());
      if (reply.u32() === Tag.listings) return readListingsRecord(reply).rooms.map(listingOf);
      await unlessAborted(woken, signal);
    }
  } finally {
    core.call(request.close());
    core.countRooms(-1);
  }
}

function listingOf({ hub, labels, ...rest }: ListingInfo): Listing {
  return { ...rest, mode: hub ? "hub" : "mesh", labels: Object.fromEntries(labels.map(({ key, value }) => [key, value])) };
}
