package doctor

import (
	"fmt"
	"strings"
	"time"
)

// slowTrip is about where players begin to notice that an answer lags their action.
const slowTrip = 200 * time.Millisecond

// A Status grades one check.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Warning Status = "warning" // play works, less well
	Failed  Status = "failed"  // play is impossible
	Unknown Status = "unknown" // it could not be tested
)

// A Check is one result, and what it means for play.
type Check struct {
	Status  Status `json:"status"`
	Found   string `json:"found"`
	Meaning string `json:"meaning,omitempty"`
}

// A Report is the outcome of an examination.
type Report struct {
	URL      string `json:"url"`
	Playable bool   `json:"playable"`
	Summary  string `json:"summary"`

	WebSocket Check `json:"websocket"`
	UDP       Check `json:"udp"`
	STUN      Check `json:"stun"`
	RoundTrip Check `json:"round_trip"`
	NAT       Check `json:"nat"`

	RoundTripMillis float64 `json:"round_trip_ms,omitempty"`
	PublicAddress   string  `json:"public_address,omitempty"`
}

// String lays the report out for a terminal.
func (r Report) String() string {
	var b strings.Builder
	row := func(name string, c Check) {
		fmt.Fprintf(&b, "%-12s%-9s%s\n", name, c.Status, c.Found)
		if c.Meaning != "" {
			fmt.Fprintf(&b, "%21s%s\n", "", c.Meaning)
		}
	}
	row("WebSocket", r.WebSocket)
	row("UDP", r.UDP)
	row("STUN", r.STUN)
	row("Round trip", r.RoundTrip)
	row("NAT", r.NAT)
	return b.String() + "\n" + r.Summary + "\n"
}

func (f *findings) report(url string) Report {
	if f.streamErr != nil {
		untried := Check{Status: Unknown, Found: "Not tried."}
		return Report{
			URL: url, Summary: "You cannot play on this server from here.",
			WebSocket: Check{Failed, fmt.Sprintf("It does not work: %v.", f.streamErr),
				"Every game starts on a WebSocket. Check the URL, the server, and any firewall or proxy between."},
			UDP: untried, STUN: untried, RoundTrip: untried, NAT: untried,
		}
	}
	r := Report{
		URL: url, Playable: true,
		WebSocket: Check{OK, "A Warren server answers.", "You can join rooms."},
		UDP:       f.udp(), STUN: f.stun(), NAT: f.nat(),
	}
	rtt, over := f.streamRTT, "the WebSocket"
	if f.mapped.IsValid() {
		rtt, over, r.PublicAddress = f.datagramRTT, "UDP", f.mapped.String()
	}
	r.RoundTripMillis = float64(rtt.Microseconds()) / 1000
	r.RoundTrip = Check{Status: OK, Found: fmt.Sprintf("%.1f ms over %s.", r.RoundTripMillis, over)}
	switch {
	case rtt == 0 && f.proxied:
		r.RoundTrip = Check{Status: Unknown, Found: "It cannot be measured through the proxy."}
	case rtt > slowTrip:
		r.RoundTrip.Status, r.RoundTrip.Meaning = Warning, "Whatever passes through the server will feel late. A nearer server would help."
	}
	r.Summary = r.summary()
	return r
}

func (r Report) summary() string {
	s := "You can play, over UDP."
	if r.UDP.Status != OK {
		s = "You can play, over the WebSocket."
	}
	switch {
	case r.NAT.Status == OK:
		return s + " Direct connections to other players should work."
	case r.NAT.Status == Warning || r.STUN.Status != OK:
		return s + " In a mesh, expect the server to relay for you."
	}
	return s + " In a mesh, the server relays wherever a direct connection fails."
}

func (f *findings) udp() Check {
	const fallback = "Play uses the WebSocket, where a lost packet holds up those behind it."
	switch {
	case f.proxied:
		return Check{Warning, "Not used, because the WebSocket goes through this machine's proxy.", fallback}
	case f.socketErr != nil:
		return Check{Warning, fmt.Sprintf("No datagram can be sent: %v.", f.socketErr), fallback}
	case !f.mapped.IsValid() && f.stray.IsValid():
		return Check{Warning, fmt.Sprintf("What is sent to UDP %v is answered from %v, which members ignore.", f.server, f.stray),
			"Play uses the WebSocket. The server's operator can name one address in --listen, or mend the forwarding before it."}
	case !f.mapped.IsValid():
		return Check{Warning, fmt.Sprintf("Nothing came back from UDP %v. A firewall at either end may block it.", f.server), fallback}
	case !f.carriesLarge:
		return Check{Warning, "Small datagrams pass, but full-sized ones are lost, as in some VPNs and tunnels.", fallback}
	}
	return Check{OK, "Full-sized datagrams pass both ways.", "Play uses UDP, where a lost packet holds up nothing else."}
}

func (f *findings) stun() Check {
	if !f.mapped.IsValid() {
		return Check{Warning, "No answer from where it was asked.", "Without its public address, this machine can seldom connect directly beyond its own network."}
	}
	return Check{OK, fmt.Sprintf("The server sees this machine at %v.", f.mapped), "In a mesh, other players are told this IP address."}
}

func (f *findings) nat() Check {
	switch {
	case !f.mapped.IsValid():
		return Check{Status: Unknown, Found: "It cannot be tested without STUN."}
	case f.secondMapped.IsValid() && f.secondMapped != f.mapped:
		return Check{Warning, fmt.Sprintf("It changes its mapping: one socket was seen at %v and at %v.", f.mapped, f.secondMapped),
			"Direct connections to players behind other NATs will mostly fail, and the server relays instead."}
	case f.mapped == f.local:
		return Check{OK, "There is none between this machine and the server.", "Only a firewall would stop a direct connection."}
	case f.secondPort == 0:
		return Check{Unknown, "There is one, and the server has no second port to test it with.", "The server's operator can add one with --stun-port."}
	case !f.secondMapped.IsValid():
		return Check{Unknown, fmt.Sprintf("There is one, and the server's second port, UDP %d, did not answer.", f.secondPort),
			"A firewall may block that port. Play does not need it."}
	}
	return Check{OK, "It keeps its mapping: both of the server's ports saw the same address.", "That is what a direct connection needs."}
}
