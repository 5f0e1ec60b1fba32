package main

import (
	"strings"
	"testing"
	"time"

	"github.com/warren/warren"
	"github.com/warren/warren/warrentest"
)

func TestTwoPlayersMeet(t *testing.T) {
	net := warrentest.New(t, warrentest.Options{Lag: 30 * time.Millisecond, Loss: 0.1})
	join := func(name string) *strings.Builder {
		out := new(strings.Builder)
		p, err := enter(net.Join(game, warren.JoinOptions{Room: "hello", Name: name}), name, out)
		if err != nil {
			t.Fatal(err)
		}
		net.OnFrame(func() {
			if err := p.frame(); err != nil {
				t.Fatal(err)
			}
		})
		net.Run(3 * time.Second)
		return out
	}
	ada, bo := join("ada"), join("bo")
	for out, lines := range map[*strings.Builder][]string{
		ada: {`"bo": Joined`, `"bo" is at`},
		bo:  {`member 1 says "welcome, from ada"`, `"ada" is at`},
	} {
		for _, want := range lines {
			if !strings.Contains(out.String(), want) {
				t.Errorf("no %s in:\n%s", want, out)
			}
		}
	}
}
