// The live list of what members send through the server, and what became of it.

import { bind } from "./address.js";
import { poll } from "./api.js";
import { byId, keyed, make, typed, write } from "./dom.js";
import { count, millis, plain } from "./format.js";
import { PRIVATE, ownerOf, valueOf } from "./objects.js";
import { held } from "./steady.js";

/**
 * @import { Arrival, Commit, Sent } from "./api.js"
 * @import { Life } from "./room.js"
 * @typedef {Arrival & {afterGap: boolean, answer?: Arrival}} Entry
 * @typedef {{sort: string, name: string, route: string, value: string, outcome: string, trouble: boolean}} Line
 */

/** So many are kept for another filter, and so many that match are listed, however many others have come since. */
const [MOST_KEPT, MOST_ROWS] = [1000, 200];

const TIME = new Intl.DateTimeFormat("en-GB", { hour: "2-digit", minute: "2-digit", second: "2-digit", fractionalSecondDigits: 1 });

const UNSEEN = {
  hub: "The server never sees what a member sends itself, a Send that fails in the game, or what a receiver does with what it gets.",
  mesh: "A mesh’s members send their events, requests and answers to each other, directly or relayed unread, and the server cannot see those. " +
    "It lists only commits, and the commands that must go by way of it. Run the game as a hub to see all of them.",
};

/** @param {import("./room.js").Subject} subject */
export function showArrivals({ life, signal, ask }) {
  const [filter, troubles, pause] = [typed("arrival-filter", HTMLInputElement), typed("troubles", HTMLInputElement), byId("pause")];
  const isHeld = held(byId("arrivals"));
  const showRows = keyed(byId("arrivals"), (/** @type {Entry} */ e) => e.number, first => row(first, life));
  /** @type {Entry[]} the oldest first */
  let kept = [];
  /** @type {Entry[]} */
  let matching = [];
  let [paused, unshown] = [false, 0];

  /** @param {Entry} entry */
  function matches(entry) {
    const { trouble, ...texts } = lineOf(entry, life);
    return (trouble || !troubles.checked) && Object.values(texts).join(" ").toLowerCase().includes(filter.value.trim().toLowerCase());
  }

  /** @param {boolean} waiting */
  function paint(waiting) {
    if (!waiting) {
      showRows(matching.toReversed());
      unshown = 0;
    }
    write(pause, paused ? "Resume" : "Pause");
    write(byId("arrivals-note"), unshown > 0 ? `${count(unshown)} new${paused ? "" : ", held while the pointer is here"}` : "");
    write(byId("arrivals-empty"), matching.length > 0 ? "" : kept.length > 0 ? "Nothing matches." : "Nothing has arrived since this page was opened.");
  }

  function refilter() {
    matching = kept.filter(matches).slice(-MOST_ROWS);
    paint(false);
  }

  bind(filter, "find", refilter);
  bind(troubles, "problems", refilter);
  pause.onclick = () => { paint(paused = !paused); };
  write(byId("unseen"), life.room.mode === "mesh" ? UNSEEN.mesh : UNSEEN.hub);
  paint(false);
  poll(500, signal, async () => {
    const after = kept.at(-1)?.number ?? 0;
    const arrivals = await ask("arrivals", { after });
    const fresh = arrivals.map((a, i) => ({ ...a, afterGap: i === 0 && after > 0 && a.number > after + 1 }));
    kept = [...kept, ...fresh].slice(-MOST_KEPT);
    pair(kept);
    const wanted = fresh.filter(matches);
    matching = [...matching, ...wanted].slice(-MOST_ROWS);
    unshown += wanted.length;
    paint(paused || isHeld());
  });
}

/**
 * Gives requests their answers.
 * @param {Entry[]} entries
 */
function pair(entries) {
  const answers = new Map(entries.filter(e => e.event?.sort === "answer" || e.event?.sort === "refusal").map(e => [e.event?.pair, e]));
  for (const entry of entries) {
    const answer = entry.event?.sort === "request" && answers.get(entry.event.pair);
    if (answer) entry.answer ??= answer;
  }
}

/**
 * @param {Entry} entry
 * @param {Life} life
 * @returns {[HTMLElement, (entry: Entry) => void]}
 */
function row(entry, life) {
  const [sort, name, route, value, outcome] = [make("span", "tag"), make("b"), make("span", "route"), make("p", "value"), make("p", "outcome")];
  const item = make("li", "", make("div", "head", sort, name, route, make("time", "note", TIME.format(entry.at))), value, outcome);
  if (entry.afterGap) item.append(make("p", "gap note", "Some are missing here: too many came at once, or this page was hidden for long."));
  value.classList.toggle("hidden", entry.event?.hidden ?? entry.commit?.objects.every(o => o.hidden) ?? false);
  return [item, e => {
    const line = lineOf(e, life);
    item.className = !line.trouble ? "" : e.fate === "dropped" || line.sort === "refusal" ? "trouble" : "doubt";
    write(sort, line.sort);
    write(name, line.name);
    write(route, line.route);
    write(value, line.value);
    write(outcome, line.outcome);
  }];
}

/**
 * @param {Entry} entry
 * @param {Life} life
 * @returns {Line}
 */
function lineOf(entry, life) {
  if (entry.event) return eventLine(entry, entry.event, life);
  if (entry.commit) return commitLine(entry, entry.commit, life);
  const route = life.people.name(entry.from) + (entry.entity ? `, entity ${entry.entity}` : "");
  return { sort: "dropped", name: "", route, value: "", outcome: `It ${plain(entry.why)}.`, trouble: true };
}

/**
 * @param {Entry} entry
 * @param {Sent} event
 * @param {Life} life
 * @returns {Line}
 */
function eventLine({ from, entity, fate, why, at, answer }, event, { people, room }) {
  const { sort, to, receivers, absent } = event;
  const others = receivers > to.length ? ` and ${count(receivers - to.length)} more` : "";
  const route = `${people.name(from)} → ${to.map(id => people.name(id)).join(", ") || "nobody"}${others}${entity ? `, for entity ${entity}` : ""}`;
  const outcomes = [
    fate === "dropped" && `Dropped${receivers > 0 ? " for some" : ""}: ${why}.`,
    fate === "delayed" && `Waiting: ${why}.`,
    fate === "taken" && (why ? `Sent on, but ${why}.` : receivers === 0 && "Nobody else is there."),
    absent > 0 && (receivers === 1 ? "The receiver is out of reach." : `${count(absent)} of the receivers ${absent === 1 ? "is" : "are"} out of reach.`),
    sort === "return" && "It found the wrong owner, so its sender is to send it again.",
    answer && `${answer.event?.sort === "refusal" ? "Refused" : "Answered"} after ${millis(answer.at - at)}.`,
    sort === "request" && !answer && receivers > 0 && (room.mode === "mesh" ? "Its answer will not pass the server." : "No answer seen yet."),
  ];
  return {
    sort, name: plain(event.name), route, value: event.hidden ? PRIVATE : plain(event.value), outcome: outcomes.filter(Boolean).join(" "),
    trouble: why !== "" || absent > 0 || sort === "refusal" || sort === "return",
  };
}

/**
 * @param {Entry} entry
 * @param {Commit} commit
 * @param {Life} life
 * @returns {Line}
 */
function commitLine({ from, fate, why }, { objects, edits }, { people }) {
  const lines = objects.map(o => `${plain(o.type)}${o.hidden ? "" : `[${o.index < 0 ? "all" : o.index}]`} of ${ownerOf(o, people)} = ${valueOf(o)}`);
  if (edits > objects.length) lines.push(`and ${count(edits - objects.length)} more`);
  return {
    sort: "commit", name: "", route: people.name(from), value: lines.join("\n"),
    outcome: { taken: "", delayed: `Not applied: ${why}.`, dropped: `Refused: ${plain(why)}.` }[fate], trouble: fate !== "taken",
  };
}
