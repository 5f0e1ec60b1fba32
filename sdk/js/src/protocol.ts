// The numbers of the core's requests and records. internal/client/bind documents each.

export const Op = {
  define: 0, join: 1, close: 2,
  update: 3, resume: 4, leave: 5, poll: 6, refresh: 7, stats: 8, view: 9,
  spawn: 10, place: 11, set: 12, despawn: 13, hold: 14, release: 15, follow: 16,
  send: 17, commit: 18, ask: 19,
  start: 20, issue: 21, pause: 22, newId: 23, list: 24,
} as const;

export const State = {
  handle: 0, joined: 1, status: 2, member: 3, roster: 4,
  entity: 5, value: 6, newest: 7, drawn: 8, forget: 9,
  object: 10, cleared: 11, match: 12, stats: 13, unit: 14, given: 15, warning: 16,
} as const;

export const Notice = {
  presence: 32, enter: 33, master: 34, party: 35, gap: 36, invite: 37, violation: 38, knock: 39,
  edited: 40, spawn: 41, owner: 42, change: 43, despawn: 44, event: 45, done: 46, turn: 47, desync: 48,
  edit: 49, load: 50, save: 51,
} as const;

export const Unfinished = { paused: 64, working: 65 } as const;

export const Ask = {
  enter: 0, startEncounter: 1, endEncounter: 2, invite: 3, accept: 4, decline: 5, leaveParty: 6, kick: 7, admit: 8, refuse: 9, setOpen: 10,
} as const;

export const Audience = { named: 0, all: 1, others: 2, zone: 3, party: 4, master: 5, owner: 6 } as const;

export const EditSort = { put: 0, change: 1, clear: 2 } as const;

/** The code of a commit or a match that one of the game's own functions has ended. */
export const declined = 3;
