//go:build linux

package natlab

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// The lab's public addresses are from a range kept for documentation.
const (
	publicNet = "203.0.113."
	serverIP  = publicNet + "1"
)

// A nat is a sort of home router, as nftables rules.
type nat struct{ masquerade, forward string }

var (
	ordinary    = nat{masquerade: "masquerade"}
	randomising = nat{masquerade: "masquerade fully-random"}
	blockingUDP = nat{masquerade: "masquerade", forward: "meta l4proto udp drop"}
)

// routerRules drop what nobody asked for before it is tracked. Otherwise a
// peer's early check would take the very port that the answer needs.
const routerRules = `table ip router {
	chain postrouting { type nat hook postrouting priority srcnat; oifname "wan" %s; }
	chain input { type filter hook input priority filter; iifname "wan" ct state new drop; }
	chain forward { type filter hook forward priority filter; iifname "wan" ct state new drop; %s
	}
	chain cut { type filter hook forward priority filter; }
}`

// A machine is a network namespace.
type machine struct {
	t    *testing.T
	name string
}

// newMachine leaves removal to a shell that waits for its input to end, so
// that it happens even if the test's process panics or is killed.
func newMachine(t *testing.T) machine {
	t.Helper()
	m := machine{t, fmt.Sprintf("warren-lab-%d-%s", os.Getpid(), rand.Text()[:8])}
	remover := exec.Command("sh", "-c", `read -r _; ip netns delete "$0"`, m.name)
	remover.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of a terminal's Ctrl-C
	hold, err := remover.StdinPipe()
	must(t, err)
	must(t, remover.Start())
	t.Cleanup(func() {
		_ = hold.Close()
		if err := remover.Wait(); err != nil {
			t.Errorf("removing namespace %s: %v", m.name, err)
		}
	})
	m.finish(exec.Command("ip", "netns", "add", m.name), "")
	m.ip("link set lo up")
	return m
}

// command runs a program on the machine, with none of this one's proxies.
func (m machine) command(args ...string) *exec.Cmd {
	cmd := exec.Command("ip", append([]string{"netns", "exec", m.name}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

func (m machine) finish(cmd *exec.Cmd, input string) []byte {
	m.t.Helper()
	var complaint strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaint
	out, err := cmd.Output()
	if err != nil {
		m.t.Fatalf("%v, given %q: %v\n%s%s", cmd, input, err, out, &complaint)
	}
	return out
}

func (m machine) ip(lines ...string) {
	m.t.Helper()
	m.finish(exec.Command("ip", "-netns", m.name, "-batch", "-"), strings.Join(lines, "\n")+"\n")
}

func (m machine) nft(rules string) {
	m.t.Helper()
	m.finish(m.command("nft", "-f", "-"), rules+"\n")
}

// plug gives the machine an interface, wired to a new one of another machine's.
// Neither has IPv6, whose chatter would be counted as traffic.
func (m machine) plug(name, address, gateway string, other machine, otherName string) {
	m.t.Helper()
	m.ip("link add name "+name+" type veth peer name "+otherName+" netns "+other.name,
		"link set "+name+" addrgenmode none", "address add "+address+"/24 dev "+name,
		"link set "+name+" up", "route add default via "+gateway)
	other.ip("link set "+otherName+" addrgenmode none", "link set "+otherName+" up")
}

// An internet is one switch, with the server's machine and the homes on it.
type internet struct {
	machine
	ports int
}

func newInternet(t *testing.T) *internet {
	t.Helper()
	n := &internet{machine: newMachine(t)}
	n.ip("link add name switch type bridge", "address add "+serverIP+"/24 dev switch", "link set switch up")
	return n
}

// connect gives a machine a public address.
func (n *internet) connect(m machine) (address string) {
	n.t.Helper()
	n.ports++
	address, port := fmt.Sprint(publicNet, 10+n.ports), fmt.Sprint("port", n.ports)
	m.plug("wan", address, serverIP, n.machine, port)
	n.ip("link set " + port + " master switch")
	return address
}

// A home is a player's machine behind a router.
type home struct {
	machine
	router machine
	public string
}

func (n *internet) newHome(sort nat) *home {
	n.t.Helper()
	h := &home{machine: newMachine(n.t)}
	n.route(h, sort)
	return h
}

// route puts a home's machine behind a new router, with a new address on both sides.
func (n *internet) route(h *home, sort nat) {
	n.t.Helper()
	h.router = newMachine(n.t)
	h.router.nft(fmt.Sprintf(routerRules, sort.masquerade, sort.forward))
	h.router.finish(h.router.command("sh", "-c", "echo 1 >/proc/sys/net/ipv4/ip_forward"), "")
	h.public = n.connect(h.router)
	private := fmt.Sprintf("192.168.%d.", n.ports)
	h.plug("eth0", private+"2", private+"1", h.router, "lan")
	h.router.ip("address add " + private + "1/24 dev lan")
}

// move is a change from Wi-Fi to mobile: the old interface goes, and another comes.
func (n *internet) move(h *home, sort nat) {
	n.t.Helper()
	h.ip("link delete eth0")
	n.route(h, sort)
}

// cut silently drops all that passes between two homes.
func (h *home) cut(other *home) (restore func()) {
	h.t.Helper()
	h.router.nft(fmt.Sprintf("add rule ip router cut ip saddr %[1]s drop; add rule ip router cut ip daddr %[1]s drop", other.public))
	return func() { h.router.nft("flush chain ip router cut") }
}

// counters are the kernel's bytes in and out of a home's machine, down to the IPv4 header.
func (h *home) counters() (in, out uint64) {
	h.t.Helper()
	const ethernetHeader = 14
	type count struct{ Bytes, Packets uint64 }
	var links [1]struct{ Stats64 struct{ RX, TX count } }
	must(h.t, json.Unmarshal(h.finish(exec.Command("ip", "-netns", h.name, "-json", "-stats", "link", "show", "eth0"), ""), &links))
	s := links[0].Stats64
	return s.RX.Bytes - ethernetHeader*s.RX.Packets, s.TX.Bytes - ethernetHeader*s.TX.Packets
}
