// The server's replies, and how to ask for them. A ref is the query string that names a room or a ban.

/**
 * @typedef {{in: number, out: number}} Flow
 * @typedef {Flow & {rtt: number, worstRTT: number, late?: number, members: number}} Point
 * @typedef {{step: number, slots: number, points: Point[]}} History
 * @typedef {Record<string, number>} Counts
 * @typedef {{uptime: number, rooms: number, members: number, masters: number, connections: number, entities: number, stored: number,
 *   paths: Counts, drops: Counts | null, refusals: Counts, processes: Process[], chart: History}} Server
 * @typedef {{name: string, game: string, build: string, from: string, zones: number, full: boolean, silent: boolean}} Process
 * @typedef {{ref: string, game: string, room: string, gameWide: boolean, name: string, subject: string, reason: string, left: number}} Ban
 * @typedef {Flow & {name: string, rooms: number, members: number}} Game
 * @typedef {{ref: string, game: string, name: string, mode: string, members: number, seats: number, out: number, rtt: number}} Listing
 * @typedef {{id: number, name: string, subject: string, zone: number, master: boolean, away: boolean, idle: boolean,
 *   path: string, rtt: number, loss: number, bytesIn: number, bytesOut: number}} Member
 * @typedef {{id: number, members: number, entities: number}} Zone
 * @typedef {{zone: number, members: number, entities: number, master: number, process: string, frame: number, rtt: number}} Post
 * @typedef {{mode: string, seats: number, rate: number, locked: boolean, open: boolean, labels: string[], clock: number,
 *   members: Member[], zones: Zone[], trusted: boolean, posts: Post[], drops: Counts, chart: History}} Room
 * @typedef {{name: string, control: string, plane: string, range?: [number, number]}} Kind
 * @typedef {[id: number, kind: number, owner: number, x: number, y: number]} Dot
 * @typedef {[member: number, x0: number, y0: number, x1: number, y1: number]} View
 * @typedef {{dots: Dot[], within: number, kinds: number[], views: View[]}} Sketch
 * @typedef {{kind: number, owner: number, handovers: number, leader: number, fields: {name: string, value: string}[], omitted: number}} Entity
 * @typedef {{name: string, bytes: Flow}} Cost
 * @typedef {Cost & {event: boolean, records: Flow, fields: Cost[], framing: Flow}} TypeCost
 * @typedef {{seconds: number, total: Flow, relayed: number, types: TypeCost[]}} Bill
 * @typedef {{server: Server, rooms: {games: Game[], rooms: Listing[], matched: number},
 *   room: Room, kinds: Kind[], map: Sketch, entity: Entity, bytes: Bill, bans: {bans: Ban[], matched: number, problem: string}}} Replies
 * @typedef {Record<string, string | number>} Params
 */

/** The server has no such room or entity. */
export class Absent extends Error {}

/** The server did not answer. */
export class Unreachable extends Error {}

/**
 * @param {string} route
 * @param {string} ref
 * @param {Params} params
 * @param {RequestInit} init
 * @returns {Promise<unknown>}
 */
async function request(route, ref, params, init) {
  const query = new URLSearchParams(Object.entries(params).map(([name, value]) => [name, String(value)]));
  const response = await fetch(`api/${route}?${query.toString()}&${ref}`, init).catch((/** @type {unknown} */ cause) => {
    init.signal?.throwIfAborted();
    throw new Unreachable("The server does not answer.", { cause });
  });
  if (!response.ok) {
    throw new (response.status === 404 ? Absent : Error)(await response.text());
  }
  return response.json();
}

/**
 * @template {keyof Replies} R
 * @param {R} route
 * @param {AbortSignal} signal
 * @param {string} ref
 * @param {Params} params
 */
export function get(route, signal, ref = "", params = {}) {
  return /** @type {Promise<Replies[R]>} */ (request(route, ref, params, { signal }));
}

/**
 * @param {"kick" | "close" | "delete" | "lift"} action
 * @param {string} ref
 * @param {Params} params
 */
export async function post(action, ref, params = {}) {
  await request(action, ref, params, { method: "POST" });
}

/** A poll rests at least so many times as long as it took, which spares a server that is struggling. */
const REST = 4;
const LONGEST_REST = 5000;

/**
 * Runs a task now and then again and again, until the signal. A hidden page asks for nothing.
 * @param {number | (() => number)} period in milliseconds
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} task
 * @returns {() => void} a function that runs it again without waiting
 */
export function poll(period, signal, task) {
  /** @type {PromiseWithResolvers<void>} */
  let woken;
  void (async () => {
    while (!signal.aborted) {
      woken = Promise.withResolvers();
      const start = performance.now();
      try {
        if (!document.hidden) await task();
      } catch (error) {
        if (!expected(error)) reportError(error);
      }
      const rest = Math.min(REST * (performance.now() - start), LONGEST_REST);
      const timer = setTimeout(woken.resolve, Math.max(rest, typeof period === "number" ? period : period()));
      await woken.promise;
      clearTimeout(timer);
    }
  })();
  return () => { woken.resolve(); };
}

/**
 * Whether an error is one that the page shows in its own way, or needs no showing.
 * @param {unknown} error
 */
function expected(error) {
  return error instanceof Absent || error instanceof Unreachable || error instanceof DOMException && error.name === "AbortError";
}
