package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/warren/warren/internal/definitions"
	"github.com/warren/warren/internal/definitions/generate"
)

func readDefinitions(path string) (*definitions.File, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	text, err := io.ReadAll(io.LimitReader(f, definitions.MaxFile+1))
	if err != nil {
		return nil, err
	}
	file, err := definitions.Read(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

type generateCommand struct {
	Definitions string   `arg:"" help:"The file that a game has saved its definitions in."`
	Files       []string `arg:"" name:"file" help:"What to write. Each ends in .go, .ts or .cs."`
	Package     string   `env:"-" placeholder:"NAME" help:"Go's package (default: that of the file's folder)."`
	Namespace   string   `env:"-" placeholder:"NAME" help:"C#'s namespace (default: the game's name)."`
}

func (*generateCommand) Help() string {
	return "Step functions, tokens and simulations are code, which definitions do not hold. If the game has any, " +
		"a second file beside the first gets their outlines. That one is yours to finish, and is written only if it is missing."
}

// Run writes nothing unless all can be generated.
func (c *generateCommand) Run() error {
	file, err := readDefinitions(c.Definitions)
	if err != nil {
		return err
	}
	var outputs []generate.Output
	for _, path := range c.Files {
		more, err := generate.For(file.Game, path, generate.Options{Package: c.Package, Namespace: c.Namespace})
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		outputs = append(outputs, more...)
	}
	for _, o := range outputs {
		if err := o.Write(); err != nil {
			return err
		}
		if o.Outline {
			fmt.Printf("wrote %s, which is yours to finish\n", o.Path)
		} else {
			fmt.Println("wrote", o.Path)
		}
	}
	return nil
}

// errDiffers ends the process with differsStatus, which tells a script that the files were read and found wanting.
var errDiffers = errors.New("the builds differ")

// differsStatus is neither the 1 of any other error nor the 2 of a crash.
const differsStatus = 3

type diffCommand struct {
	Old  string `arg:"" help:"The definitions that saves were stored with."`
	New  string `arg:"" help:"Those of the patch."`
	Live bool   `env:"-" help:"Also exit with 3 if the two builds cannot share a room."`
}

func (*diffCommand) Help() string {
	return "Exits with 0 if the new build shows all that the old one can store, with 3 if not, and with 1 if a file cannot be read."
}

func (c *diffCommand) Run() error {
	was, err := readDefinitions(c.Old)
	if err != nil {
		return err
	}
	now, err := readDefinitions(c.New)
	if err != nil {
		return err
	}
	patch := definitions.Compare(was.Schema, now.Schema)
	if _, err := fmt.Print(patch); err != nil {
		return err
	}
	if len(patch.Altered) > 0 || c.Live && len(patch.Differences) > 0 {
		return errDiffers
	}
	return nil
}
