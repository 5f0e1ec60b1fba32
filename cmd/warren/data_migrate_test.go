//go:build unix

package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/warren/warren/internal/server/store/format1"
	"github.com/warren/warren/internal/server/store/format1/oldcluster"
	"github.com/warren/warren/internal/server/store/pgtest"
)

const fixtures = "../../server/testdata/"

func TestOneCommandBringsAClusterOver(t *testing.T) {
	t.Parallel()
	for flag, target := range map[string]func(*testing.T) string{
		"--data":     func(t *testing.T) string { return filepath.Join(t.TempDir(), "new") },
		"--database": func(t *testing.T) string { return pgtest.Start(t).URL(t) },
	} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			to := flag + "=" + target(t)
			nats := "--nats=nats://" + oldcluster.Start(t, "", oldcluster.Fixture(t, fixtures+"format-1-cluster.zip")).Addr
			wantSaid(t, false, "--database or --data", "data", "migrate", nats)
			wantSaid(t, true, "copied: 5, of which damaged: 0; already there: 0", "data", "migrate", nats, to)
			wantSaid(t, true, "rooms: 5, damaged: 0", "data", "check", to)
			wantSaid(t, true, "gone", "data", "drop", to, "siege/library")
			wantSaid(t, true, "copied: 1, of which damaged: 0; already there: 4", "data", "migrate", nats, to)
		})
	}
}

func TestAnOperatorChecksAndMendsADirectoryOfFormat1(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	archive, err := zip.OpenReader(fixtures + "format-1-killed.zip")
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(os.CopyFS(root, archive), archive.Close()); err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(root, "data")
	wantSaid(t, true, "rooms: 5, damaged: 0", "data", "check", "--data", dir)
	wantSaid(t, false, "format 1", "data", "list", "--data", dir)

	blocks, err := filepath.Glob(filepath.Join(dir, "jetstream/*/streams/*/msgs/*.blk"))
	for _, file := range blocks {
		block, readErr := os.ReadFile(file)
		if at := bytes.LastIndex(block, []byte("siege/field")); at >= 0 {
			block[at]++
		}
		err = errors.Join(err, readErr, os.WriteFile(file, block, 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	wantSaid(t, false, `room "siege/field" is damaged`, "data", "check", "--data", dir)
	if !format1.Pending(dir) {
		t.Fatal("a command that only reads has migrated the directory")
	}
	wantSaid(t, true, `room "siege/field" is whole`, "data", "salvage", "--all", "--data", dir)
	wantSaid(t, true, "rooms: 5, damaged: 0", "data", "check", "--data", dir)
}
