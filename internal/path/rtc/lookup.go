//go:build !js

package rtc

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"time"
)

// lookupTime keeps a dead name server from using up an attempt.
const lookupTime = 3 * time.Second

// isLoopback is false for a name that cannot be looked up, as one known only to a proxy.
func isLoopback(ctx context.Context, host string) bool {
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	ips, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	return slices.ContainsFunc(ips, netip.Addr.IsLoopback)
}
