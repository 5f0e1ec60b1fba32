package rtc

import "github.com/warren/warren/internal/path"

// Dialer returns nil: in WebAssembly every pair is relayed.
func Dialer() path.DirectDialer { return nil }
