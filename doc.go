// Package warren keeps the players of a co-op, RPG or RTS game in one world.
//
// A game declares its kinds of entity, events and objects as tagged structs, joins a
// room on a Warren server, and calls [Room.Update] once a frame. The server
// needs no game code: the declarations reach it as data.
//
// These rules hold everywhere:
//
//   - A Room and its entities belong to one goroutine at a time. Nothing that
//     the game can see changes outside its own calls. Only Join, List and Leave block.
//   - Handlers run only inside Update, and may call anything but Update. Each
//     On… method adds a handler and returns a function that removes it.
//   - Values are deep-copied in and out, so the game never shares a slice with
//     the library.
//   - When Join returns, members, objects and the zone's entities can be read. The
//     first Update announces them with [Room.CatchingUp] true, and after a
//     reconnect or a change of zone Update announces the differences in the same
//     way. The order is members, room objects, OnEnter, zone objects, entities, events.
//
// Field types and tags are listed in docs/guides/definitions.md.
package warren
