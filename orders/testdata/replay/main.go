// Replay prints the last turn and the hash of the recorded skirmish on standard input.
package main

import (
	"crypto/sha256"
	"fmt"
	"log"
	"os"

	"github.com/warren/warren/bitpack"
	"github.com/warren/warren/orders/internal/skirmish"
)

func main() {
	log.SetFlags(0)
	var field skirmish.Field
	var last uint64
	for turn, err := range skirmish.Rules.Replay(os.Stdin, &field) {
		if err != nil {
			log.Fatal(err)
		}
		last = turn.Number
	}
	snapshot, err := bitpack.Marshal(&field)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("turn %d: %x\n", last, sha256.Sum256(snapshot))
}
