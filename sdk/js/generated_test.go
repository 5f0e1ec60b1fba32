package js_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/warren/warren/internal/definitions/generate"
	"github.com/warren/warren/sdk/internal/twin"
)

func TestOddNamesInTypeScript(t *testing.T) {
	// The game's own file is imported first, and imports the generated one, as it would to spawn.
	dir := newProject(t, map[string]string{"main.ts": `import "./defs.code.ts";
import { game, gameKind } from "./defs.ts";
export const nothing: Parameters<typeof gameKind.spawn>[1] = {};
console.log(await game.definitions());`})
	tb := table{T: t}
	tb.must(twin.Generate(twin.Oddities, filepath.Join(dir, "defs.ts"), generate.Options{}))
	code, err := os.ReadFile(filepath.Join(dir, "defs.code.ts"))
	tb.must(errors.Join(err, os.WriteFile(filepath.Join(dir, "defs.code.ts"), append(code, `import "./defs.ts";`...), 0o600)))
	tsc, err := filepath.Abs("node_modules/typescript/bin/tsc")
	tb.must(err)
	run(t, dir, nil, "node", tsc, "--noEmit", "--strict", "--module", "nodenext", "--allowImportingTsExtensions", "--verbatimModuleSyntax",
		"--noUnusedLocals", "--noUnusedParameters", "--skipLibCheck", "main.ts")
	tb.must(twin.Same([]byte(run(t, dir, nil, "node", "main.ts")), twin.Oddities))
}
