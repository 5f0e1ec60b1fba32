package browser

import (
	"net"
	"slices"
	"strings"
	"testing"
)

func TestMain(m *testing.M) { Main(m) }

func TestTheNamespaceHasOnlyItsOwnCable(t *testing.T) {
	Need(t)
	all, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	var up []string
	for _, i := range all {
		if i.Flags&net.FlagUp != 0 {
			up = append(up, i.Name)
		}
	}
	if slices.Sort(up); !slices.Equal(up, []string{"eth0", "lo", "nowhere"}) {
		t.Errorf("the interfaces are %q", up)
	}
}

func TestAGoPageDrawsAndIsHeard(t *testing.T) {
	page := Start(t).Open(Serve(t, Build(t, "./testdata/hello")) + "?who=ada")
	page.Wait(`globalThis.greeting === "hello, ada"`)
	if r, g, b, _ := page.Screenshot("").At(50, 50).RGBA(); r != 0 || g != 0xffff || b != 0 {
		t.Errorf("the canvas is %x %x %x, want green", r, g, b)
	}

	page.Eval(`onkeydown = e => { globalThis.key = e.code; throw new Error("stubbed toe") }; 0`, nil)
	page.Key("KeyW", true)
	page.Wait(`globalThis.key === "KeyW"`)
	page.Reload()
	if got := page.Errors(); len(got) != 1 || !strings.Contains(got[0], "stubbed toe") {
		t.Errorf("the errors are %q, want the one that was thrown", got)
	}
}
