package simulation

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/warren/warren/internal/core/proto/wire"
)

// declarations returns those of a package of the core, without its tests.
func declarations(t *testing.T, dir string) (all []ast.Decl) {
	files, _ := filepath.Glob(filepath.Join("..", "..", "core", dir, "*.go")) // the pattern is well formed
	for _, name := range files {
		f, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.HasSuffix(name, "_test.go") {
			all = append(all, f.Decls...)
		}
	}
	return all
}

func TestTheCheatSaysAllThatTheProtocolHas(t *testing.T) {
	var messages, frames, titles, fields []string
	exported := map[string][]int{} // by type, the number of such constants in each block
	for _, d := range declarations(t, "proto/wire") {
		block, ok := d.(*ast.GenDecl)
		if !ok || block.Tok != token.CONST {
			continue
		}
		count := 0
		for _, spec := range block.Specs {
			name := spec.(*ast.ValueSpec).Names[0]
			switch {
			case !name.IsExported():
				continue
			case strings.Contains(name.Name, "Msg"):
				messages = append(messages, name.Name)
			case strings.HasPrefix(name.Name, "Frame"):
				frames = append(frames, name.Name)
			}
			count++
		}
		if of, ok := block.Specs[0].(*ast.ValueSpec).Type.(*ast.Ident); ok {
			exported[of.Name] = append(exported[of.Name], count)
		}
	}
	for _, d := range declarations(t, "entity/ownership") {
		if f, ok := d.(*ast.FuncDecl); ok && f.Name.Name == "record" {
			titles = append(titles, f.Recv.List[0].Type.(*ast.Ident).Name)
		}
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[wire.Hello]()) {
		fields = append(fields, field.Name)
	}

	for _, c := range []struct{ has, forged []string }{
		{messages, slices.Sorted(maps.Keys(forgedMessages))},
		{frames, slices.Sorted(maps.Keys(forgedFrames))},
		{titles, slices.Sorted(maps.Keys(forgedTitles))},
		{fields, slices.Sorted(maps.Keys(forgedFields))},
	} {
		if slices.Sort(c.has); !slices.Equal(c.has, c.forged) {
			t.Errorf("the protocol has\n%v\nand the cheat forges\n%v", c.has, c.forged)
		}
	}
	if n := exported["Verb"]; len(n) != 2 || int(wire.Invited)+n[1] > verbs {
		t.Errorf("the protocol has blocks of %v verbs, and the cheat says only the first %d", n, verbs)
	}
	if n := exported["Audience"]; !slices.Equal(n, []int{audiences}) {
		t.Errorf("the protocol has %v audiences, and the cheat %d", n, audiences)
	}
}
