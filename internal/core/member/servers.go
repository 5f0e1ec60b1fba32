package member

import (
	"math/rand/v2"
	"slices"
)

// entryEvery so many failures, which is about every 12 s, the game's own URL is tried again.
const entryEvery = 20

// A serverList says which server to dial.
type serverList struct {
	url   string   // of this attempt, or the next
	entry string   // the game's own, which may be a load balancer's
	nodes []string // of the cluster, as last heard

	redirects  int    // since the last failure or welcome
	unanswered int    // failures since a node last answered
	silent     string // the last server that took a connection and said nothing, which costs seconds to find out again
}

// next chooses another server after a failure. Any node knows where the room is, and
// the one that failed is the least likely to answer. The entry may be the very node that has hung,
// so it is tried only if no node answers, or none has helped for longer than a takeover takes.
func (l *serverList) next(failures int, silent bool) {
	failed := l.url
	if silent {
		l.silent = failed
	}
	l.url, l.redirects = l.entry, 0
	l.unanswered++
	if l.unanswered%(len(l.nodes)+1) == 0 || failures%entryEvery == 0 {
		l.silent = ""
		return
	}
	after := slices.Index(l.nodes, failed) + 1
	for i := range l.nodes {
		if url := l.nodes[(after+i)%len(l.nodes)]; url != failed && url != l.silent {
			l.url = url
			return
		}
	}
}

// learn takes a cluster's nodes. Each member has its own order, so that a dead node's members spread over the rest.
func (l *serverList) learn(nodes []string, random *rand.Rand) {
	if len(nodes) == 0 {
		return // none is ready just now, and the old ones may be again
	}
	random.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	l.nodes, l.unanswered = nodes, 0
}

func (l *serverList) isCluster() bool { return len(l.nodes) > 0 }
