// Package online gives a member the real clock, and connections to a server and to the other members.
//
// It stands apart from package system so that a program which never plays offline need not link a server.
package online

import (
	"github.com/warren/warren/internal/client"
	"github.com/warren/warren/internal/path/dial"
	"github.com/warren/warren/internal/path/rtc"
)

// Env returns the world for a server's URL.
func Env() client.Env {
	env := client.SystemEnv(dial.Dialer())
	env.DialDirect = rtc.Dialer()
	return env
}
