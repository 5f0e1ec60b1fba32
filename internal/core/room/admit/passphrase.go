package admit

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"time"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/wire"
)

const (
	// Rounds of PBKDF2 with HMAC-SHA-256 are OWASP's advice, and take about a tenth of a second.
	Rounds = 600_000
	// maxRounds keeps a stored hash from asking for minutes.
	maxRounds = 100 * Rounds

	// A room takes freeGuesses wrong ones at once, and then one in every guessEvery.
	freeGuesses = 10
	guessEvery  = 2 * time.Second
)

// A Hash is all that is kept of a passphrase. The zero Hash is of none, and matches anything.
type Hash struct {
	rounds int
	salt   [16]byte
	sum    [sha256.Size]byte
}

// NewHash hashes a passphrase, slowly.
func NewHash(passphrase string, salt [16]byte, rounds int) (Hash, error) {
	if passphrase == "" {
		return Hash{}, nil
	}
	sum, err := pbkdf2.Key(sha256.New, passphrase, salt[:], rounds, sha256.Size)
	if err != nil {
		return Hash{}, err
	}
	return Hash{rounds, salt, [sha256.Size]byte(sum)}, nil
}

// Asked reports whether there is a passphrase.
func (h *Hash) Asked() bool { return h.rounds > 0 }

// matches is as slow as NewHash.
func (h *Hash) matches(guess string) bool {
	if !h.Asked() {
		return true
	}
	other, err := NewHash(guess, h.salt, h.rounds)
	return err == nil && hmac.Equal(other.sum[:], h.sum[:])
}

// A Checker spares a room's joiners the wait, once one has given the passphrase.
// What it remembers for that is never stored, and goes when the room is unloaded.
type Checker struct {
	of    Hash
	known []byte
}

// Slow reports whether Matches will be.
func (c *Checker) Slow(h *Hash) bool { return c.known == nil || c.of != *h }

// Matches is Hash.matches, but slow only until the first match.
func (c *Checker) Matches(h *Hash, guess string) bool {
	mac := hmac.New(sha256.New, h.sum[:])
	mac.Write([]byte(guess))
	sum := mac.Sum(nil)
	if c.Slow(h) && h.matches(guess) {
		c.of, c.known = *h, sum
	}
	return hmac.Equal(sum, c.known)
}

// Write writes the hash.
func (h *Hash) Write(w *bits.Writer) {
	if w.Golomb(uint64(h.rounds), 0); h.Asked() {
		w.Raw(h.salt[:])
		w.Raw(h.sum[:])
	}
}

// Read reads what Write wrote.
func (h *Hash) Read(r *bits.Reader) {
	rounds := r.Golomb(0)
	if rounds > maxRounds {
		r.Fail(wire.ErrMalformed)
	}
	if h.rounds = int(rounds); h.Asked() {
		r.Raw(h.salt[:0], len(h.salt))
		r.Raw(h.sum[:0], len(h.sum))
	}
}

// Guesses limits the wrong guesses at one room. It is the time by which all those so far are forgiven.
type Guesses time.Duration

// Wait is how long it is until the next guess may be looked at.
func (g Guesses) Wait(now time.Duration) time.Duration {
	return max(0, time.Duration(g)-now-(freeGuesses-1)*guessEvery)
}

// Wrong counts one more.
func (g Guesses) Wrong(now time.Duration) Guesses {
	return Guesses(max(time.Duration(g), now) + guessEvery)
}

// Forgiven reports whether it is as if there had been none.
func (g Guesses) Forgiven(now time.Duration) bool { return time.Duration(g) <= now }
