// Package budget shares a server's memory among those who want it.
//
// There is one rule, [Share]: the less is free, the less any one holder may have.
// The greediest is therefore refused first, while there is still room for the modest,
// and nobody needs to know how many holders there are or what they will want.
// A server applies it to its rooms, and each room to its members.
//
// It counts what it is told. What things weigh, and how to refuse them, is left to their owners.
package budget

import (
	"math"
	"sync/atomic"
)

// Unlimited is a limit that nothing reaches, and that sums do not overflow.
const Unlimited = math.MaxInt64 / 4

// Share is the most that one holder may have of a limit, when all of them have used so much.
// That is half, until half is used. Each further sixteenth that is used halves it.
func Share(limit, used int64) int64 {
	if used >= limit {
		return 0
	}
	return limit / 2 >> (max(used-limit/2, 0) / (limit/16 + 1))
}

// A Budget is a server's. It is safe for concurrent use.
type Budget struct {
	limit int64
	used  atomic.Int64
}

// New returns a budget of so many bytes.
func New(limit int64) *Budget { return &Budget{limit: limit} }

// Limit is what New was given.
func (b *Budget) Limit() int64 { return b.limit }

// Used is what all accounts hold. It may pass the limit: see [Account.Overdrawn].
func (b *Budget) Used() int64 { return b.used.Load() }

// Open returns an account that holds nothing. It needs no closing once it holds nothing again.
func (b *Budget) Open() *Account { return &Account{budget: b} }

// An Account is one holder's part of a Budget. It is not safe for concurrent use.
type Account struct {
	budget *Budget
	held   int64
	// granted is the part of held that was within the limit when it was taken.
	granted int64
}

// Held is what Set was last given.
func (a *Account) Held() int64 { return a.held }

// Limit is the most that the account may grow to, as things stand.
func (a *Account) Limit() int64 {
	b := a.budget
	used := b.Used()
	return min(Share(b.limit, used), b.limit-used+a.held)
}

// Set says what the account holds, within its limit or not.
func (a *Account) Set(held int64) {
	if held == a.held {
		return
	}
	a.granted = min(held, max(a.granted, a.Limit()))
	a.budget.used.Add(held - a.held)
	a.held = held
}

// Reserve is Set, unless that would grow the account past its limit.
func (a *Account) Reserve(held int64) (ok bool) {
	if ok = held <= a.held || held <= a.Limit(); ok {
		a.Set(held)
	}
	return ok
}

// Welcomes reports whether the account may grow by n for a newcomer.
// The last sixteenth of the budget is kept for those who are there already.
func (a *Account) Welcomes(n int64) bool {
	b := a.budget
	return a.held+n <= a.Limit() && b.Used()+n <= b.limit-b.limit/16
}

// Most is the Limit of an account that has the budget to itself.
func (a *Account) Most() int64 { return Share(a.budget.limit, 0) }

// Stretch is Reserve for what a holder cannot do without.
// It may be more than a share, while a quarter of the budget stays free.
func (a *Account) Stretch(held int64) (ok bool) {
	b := a.budget
	if ok = b.Used()-a.held+held <= b.limit-b.limit/4; ok {
		a.Set(held)
		a.granted = held
	}
	return ok
}

// Borrow is Stretch or Reserve, for memory that will be given back in a moment. While
// the others hold no more than a quarter of the budget, it may take that over by half.
func (a *Account) Borrow(held int64) (ok bool) {
	b := a.budget
	others := b.Used() - a.held
	if ok = others <= b.limit/4 && others+held <= b.limit+b.limit/2; ok {
		a.Set(held)
	}
	return ok || a.Stretch(held) || a.Reserve(held)
}

// Overdrawn reports whether the holder must be made to give something up. Some growth cannot be
// refused, so an account may run to half as much again as it was granted, and what is excused.
// A small one may run further, until the whole budget is that far over.
func (a *Account) Overdrawn(excused int64) bool {
	const small = 256 // of them make the budget
	b := a.budget
	held := a.held - excused
	return held > a.granted+a.granted/2 && held > a.Limit() && (held > b.limit/small || b.Used() > b.limit+b.limit/2)
}
