// Package stories tests the public API's rules and known faults, each as a short game played on the
// virtual network, in both shapes of room.
package stories
