package twin

import (
	_ "embed"
	"fmt"

	"github.com/warren/warren/internal/core/proto/schema"
	"github.com/warren/warren/internal/definitions"
	"github.com/warren/warren/internal/definitions/generate"
)

// Oddities is a file of definitions whose names are keywords, collide or are no identifiers, and whose numbers are awkward to spell.
//
//go:embed oddities.json
var Oddities []byte

// Generate does as warren generate does.
func Generate(file []byte, path string, o generate.Options) error {
	read, err := definitions.Read(file)
	if err != nil {
		return err
	}
	outputs, err := generate.For(read.Game, path, o)
	for i := 0; err == nil && i < len(outputs); i++ {
		err = outputs[i].Write()
	}
	return err
}

// Same returns an error unless two files hold definitions that mean the same.
func Same(got, want []byte) error {
	here, err := definitions.Read(got)
	if err != nil {
		return fmt.Errorf("%w in\n%s", err, got)
	}
	there, err := definitions.Read(want)
	if err != nil {
		return err
	}
	if diff := schema.Diff(there.Schema, here.Schema); diff != "" {
		return fmt.Errorf("the definitions that were saved here are not those wanted there: %s", diff)
	}
	return nil
}
