// Orders runs of bytes so that gzip, which finds a repetition only within 32 kB, finds more.

/** The bytes that are compared at a time, and how far back a likeness counts. */
const phraseLength = 12, recentBytes = 16_000;
/** A phrase that more runs than this have is near at hand in any order. */
const common = 300;

/**
 * Returns the hashes of a quarter of a run's phrases, the same quarter in every run.
 * @param {Buffer} bytes
 */
function phrasesOf(bytes) {
  /** @type {Set<number>} */
  const phrases = new Set();
  for (let at = 0; at + phraseLength <= bytes.length; at++) {
    let hash = 0;
    for (let word = at; word < at + phraseLength; word += 4) hash = Math.imul(hash ^ hash >>> 15 ^ bytes.readInt32LE(word), 0x9e3779b1);
    if (hash >>> 30 === 0) phrases.add(hash);
  }
  return [...phrases];
}

/**
 * Takes next, each time, the item with the greatest share of its phrases in those just taken. Rare phrases count for more.
 * @template {{ body: Buffer }} T
 * @param {T[]} items
 */
export function byLikeness(items) {
  const left = items.map((item) => ({ item, phrases: phrasesOf(item.body), likeness: 0 }));
  /** @type {Map<number, { holders: typeof left, recent: number }>} */
  const index = new Map();
  for (const run of left) {
    for (const phrase of run.phrases) {
      if (!index.get(phrase)?.holders.push(run)) index.set(phrase, { holders: [run], recent: 0 });
    }
  }

  /** @type {(run: typeof left[0], change: 1 | -1) => number} Counts a run as recent or no longer so, and returns the change in bytes. */
  const count = (run, change) => {
    for (const phrase of run.phrases) {
      const entry = index.get(phrase);
      if (!entry || entry.holders.length > common || (entry.recent += change) !== Math.max(change, 0)) continue;
      for (const holder of entry.holders) holder.likeness += change / Math.sqrt(entry.holders.length) / (holder.phrases.length + 8);
    }
    return change * run.item.body.length;
  };

  const order = [], recent = [];
  for (let bytes = 0; left.length > 0; ) {
    const best = left.reduce((best, run) => (run.likeness > best.likeness ? run : best));
    left.splice(left.indexOf(best), 1);
    order.push(best.item);
    recent.push(best);
    bytes += count(best, 1);
    while (bytes - (recent[0]?.item.body.length ?? 0) > recentBytes) bytes += count(recent.shift() ?? best, -1);
  }
  return order;
}
