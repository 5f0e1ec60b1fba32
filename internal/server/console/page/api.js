// The server's replies, and how to ask for them. A ref is the query string that names a room or a ban.

/**
 * @typedef {{in: number, out: number}} Flow
 * @typedef {Flow & {rtt: number, worstRTT: number, late?: number, members: number}} Point
 * @typedef {{step: number, slots: number, points: Point[]}} History
 * @typedef {Record<string, number>} Counts
 * @typedef {{url: string, needsJWT: boolean, local: boolean, uptime: number, rooms: number, members: number, masters: number, connections: number, entities: number, stored: number,
 *   paths: Counts, drops: Counts | null, refusals: Counts, processes: Process[], chart: History}} Server
 * @typedef {{name: string, game: string, build: string, from: string, zones: number, full: boolean, silent: boolean}} Process
 * @typedef {{ref: string, game: string, room: string, gameWide: boolean, name: string, subject: string, reason: string, left: number}} Ban
 * @typedef {Flow & {key: string, name: string, rooms: number, members: number}} Game
 * @typedef {{ref: string, game: string, name: string}} Title
 * @typedef {Title & {size: number, age: number, occupied: boolean, life: string, playing: string[], members: number}} Stored
 * @typedef {Title & {mode: string, members: number, seats: number, out: number, rtt: number}} Listing
 * @typedef {{id: number, name: string, subject: string, zone: number, master: boolean, away: boolean, idle: boolean,
 *   path: string, rtt: number, loss: number, bytesIn: number, bytesOut: number}} Member
 * @typedef {{id: number, members: number, entities: number}} Zone
 * @typedef {{zone: number, members: number, entities: number, master: number, process: string, frame: number, rtt: number}} Post
 * @typedef {Title & {life: string, recovering: boolean, mode: string, seats: number, rate: number, locked: boolean, open: boolean, labels: string[], clock: number,
 *   members: Member[], zones: Zone[], trusted: boolean, posts: Post[], drops: Counts, chart: History}} Room
 * @typedef {{name: string, control: string, plane: string, range?: [number, number]}} Kind
 * @typedef {[id: number, kind: number, owner: number, x: number, y: number]} Dot
 * @typedef {[member: number, x0: number, y0: number, x1: number, y1: number]} View
 * @typedef {{dots: Dot[], within: number, kinds: number[], hidden: number, views: View[]}} Sketch
 * @typedef {{kind: number, owner: number, zone: number, audience: number[] | null, hidden: boolean, handovers: number, leader: number,
 *   fields: {name: string, value: string}[], omitted: number}} Entity
 * @typedef {{name: string, bytes: Flow}} Cost
 * @typedef {Cost & {event: boolean, records: Flow, fields: Cost[], framing: Flow}} TypeCost
 * @typedef {{seconds: number, total: Flow, relayed: number, types: TypeCost[]}} Bill
 * @typedef {{type: string, reach: string, of: number, index: number, value: string, hidden: boolean}} Item an object
 * @typedef {{types: {name: string, count: number}[], objects: Item[], matched: number, hidden: number, perPage: number}} Inventory
 * @typedef {{sort: string, name: string, pair: number, to: number[], receivers: number, absent: number, value: string, hidden: boolean}} Sent
 * @typedef {{objects: Item[], edits: number}} Commit
 * @typedef {{number: number, at: number, from: number, entity: number, fate: "taken" | "delayed" | "dropped", why: string, event?: Sent, commit?: Commit}} Arrival
 * @typedef {{pass: string, seconds: number}} Pass
 * @typedef {{objects: Inventory, arrivals: Arrival[], stored: {rooms: Stored[], matched: number, problem: string},
 *   server: Server, rooms: {games: Game[], rooms: Listing[], matched: number},
 *   room: Room, kinds: Kind[], map: Sketch, entity: Entity, bytes: Bill, bans: {bans: Ban[], matched: number, problem: string}}} Replies
 * @typedef {Record<string, string | number>} Params
 */

/** The server has no such room or entity. */
export class Absent extends Error {}

/** The room has started again since the page last looked. */
class Outlived extends Error {}

/** The server did not answer. */
export class Unreachable extends Error {}

/** A look that has taken so many milliseconds is begun again, since a tunnel may have died without a word. */
const GIVE_UP = 30_000;

/**
 * @param {string} route
 * @param {string} ref
 * @param {Params} params
 * @param {AbortSignal} [signal] for a GET
 * @returns {Promise<unknown>}
 */
async function request(route, ref, params, signal) {
  const query = new URLSearchParams(Object.entries(params).map(([name, value]) => [name, String(value)]));
  const init = signal ? { signal: AbortSignal.any([signal, AbortSignal.timeout(GIVE_UP)]) } : { method: "POST" };
  const lost = (/** @type {unknown} */ cause) => {
    signal?.throwIfAborted();
    throw new Unreachable("The server does not answer.", { cause });
  };
  const response = await fetch(`api/${route}?${query.toString()}&${ref}`, init).catch(lost);
  const text = await response.text().catch(lost);
  signal?.throwIfAborted();
  if (!response.ok) throw new (response.status === 404 ? Absent : response.status === 410 ? Outlived : Error)(text);
  /** @type {unknown} */
  const reply = JSON.parse(text);
  return reply;
}

/**
 * @template {keyof Replies} R
 * @param {R} route
 * @param {AbortSignal} signal
 * @param {string} ref
 * @param {Params} params
 */
export function get(route, signal, ref = "", params = {}) {
  return /** @type {Promise<Replies[R]>} */ (request(route, ref, params, signal));
}

/**
 * @param {"kick" | "close" | "delete" | "lift" | "reveal"} action
 * @param {string} ref
 * @param {Params} params
 */
export function post(action, ref, params = {}) {
  return request(action, ref, params);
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
  return error instanceof Absent || error instanceof Outlived || error instanceof Unreachable || error instanceof DOMException && error.name === "AbortError";
}
