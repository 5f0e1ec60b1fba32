package console

import (
	"fmt"
	"time"

	"github.com/warren/warren/internal/core/host"
	"github.com/warren/warren/internal/core/proto/wire"
	"github.com/warren/warren/internal/server/hosting"
)

// A post is a zone of a trusted room, and its master if it has one.
type post struct {
	host.Population
	master host.Sitter
}

// postsOf returns nothing for a room whose masters are players.
func postsOf(h *host.Host) (posts []post) {
	if !h.Trusted() {
		return nil
	}
	masters := map[wire.ZoneID]host.Sitter{}
	for _, s := range h.Sitters() {
		if s.Trusted {
			masters[s.Zone] = s
		}
	}
	for _, z := range h.Populations() {
		if z.Members > 0 || masters[z.Zone].ID != 0 {
			posts = append(posts, post{z, masters[z.Zone]})
		}
	}
	return posts
}

type postRow struct {
	Zone     wire.ZoneID   `json:"zone"`
	Members  int           `json:"members"`
	Entities int           `json:"entities"`
	Master   wire.MemberID `json:"master"` // 0 if it has none
	Process  string        `json:"process"`
	Frame    float32       `json:"frame"`
	RTT      float32       `json:"rtt"`
}

func (p post) row() postRow {
	m := p.master
	return postRow{p.Zone, p.Members, p.Entities, m.ID, processName(m.Process), millis(m.Frame), millis(m.RTT)}
}

// postCensus sums the posts of many rooms.
type postCensus struct {
	vacant  int64
	longest time.Duration // of their masters' frames
}

func (c *postCensus) add(posts []post) {
	for _, p := range posts {
		if c.longest = max(c.longest, p.master.Frame); p.master.ID == 0 {
			c.vacant++
		}
	}
}

type processRow struct {
	Name   string `json:"name"`
	Game   string `json:"game"`
	Build  string `json:"build"`
	From   string `json:"from"`
	Zones  int    `json:"zones"`
	Full   bool   `json:"full"` // or stopping
	Silent bool   `json:"silent"`
}

func rowOfProcess(p hosting.Serving) processRow {
	return processRow{processName(p.Process), p.Game, short(p.Build), p.From.Addr.String(), p.Zones, p.Free == 0, p.Silent}
}

func processName(p host.Process) string {
	if p == 0 {
		return ""
	}
	return short(uint64(p))
}

// short is enough of a random number to tell it from a few hundred others.
func short(n uint64) string { return fmt.Sprintf("%08x", n>>32) }
