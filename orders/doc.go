// Package orders keeps thousands of units identical for every member by sending
// only what players order.
//
// A game supplies a deterministic [Simulation], and defines its orders as it does
// events. The server gathers a zone's orders into numbered turns, and every
// member runs the same turns inside [warren.Room.Update]. Nobody waits for a slow
// player: a late order goes into the next turn. Members compare hashes about once
// a second, and one that has gone wrong is restored from the majority.
//
// A simulation must give the same bits on every machine. Use package fixed rather
// than floats, never depend on the order of a map, and change the simulation only
// in Step and in the functions that apply orders.
//
// Rules and orders may be shared by any goroutines. A [Match] and its simulation
// belong to the goroutine of their room.
package orders
