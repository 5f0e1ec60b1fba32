package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/warren/warren/internal/lab/doctor"
)

type doctorCommand struct {
	URL  string `arg:"" help:"The server's URL, as a game is given it: ws://HOST:PORT or wss://HOST."`
	JSON bool   `name:"json" help:"Print the report as JSON."`
}

// Run prints a report, and fails only if play is impossible.
func (c *doctorCommand) Run(ctx context.Context) error {
	report, err := doctor.Examine(ctx, c.URL)
	if err != nil {
		return err
	}
	if c.JSON {
		out := json.NewEncoder(os.Stdout)
		out.SetIndent("", "  ")
		err = out.Encode(report)
	} else {
		_, err = fmt.Print(report)
	}
	if err == nil && !report.Playable {
		err = fmt.Errorf("play is impossible at %q", report.URL)
	}
	return err
}
