// Command table holds the protocol between package bind and the SDKs, and writes each language's side of it.
// table.go has every op, record, enum and error code. After a change there, run
//
//	go generate ./internal/client/bind
//
// and commit what it writes. A test fails while any of that is stale.
//
// # Adding an operation
//
// Give it a line in calls, with its arguments and, if it only asks something of the server, the wire.Note to send:
//
//	{Name: "setOpen", Args: "open bool", Note: "Verb: wire.SetOpen, Number: bit(open)"},
//
// Any other is served by the Go expression in Do, or else by the room's method of the same name, which gets
// the arguments read and checked.
//
// Each SDK now has a function that writes the request, and needs only its public method:
//
//	C           int32_t warren_set_open(warren_room room, bool open) { WR_ASK(r, room, begin_set_open(r, open)); }
//	C#          public void SetOpen(bool open) => Seat.Call(Seat.Request.SetOpen(open));
//	TypeScript  setOpen(open: boolean): void { this.seat.call(this.seat.request.setOpen(open)); }
//
// In C, declare it in warren.h too. A binding over the C library, such as an engine's, calls that function.
//
// # Adding a record
//
// Give it a line in states or notices. For one called knock, Go gets writeKnock or noticeKnock to send it with.
// A notice with no fields is sent with room.notice.
// Each SDK reads it whole and passes it to a handler, and does not build until it has one:
//
//	            a record of state               a notice
//	C           wr_apply_knock                  wr_announce_knock
//	C#          Mirror.Apply(in KnockRecord)    Herald.Announce(in KnockRecord)
//	TypeScript  Mirror.applyKnock               Herald.announceKnock
//
// # Layouts
//
// A layout is fields with commas or line breaks between them. A field is a name and one of the types in types.go.
// It may go on with what TypeScript's errors call it, in brackets. In a struct it may end with = and its place in
// the Go type, which by default is its name with a capital.
//
// Fields of the type value come last. A generated writer stops before them, and its caller appends them,
// so that a game's value is encoded straight into the buffer.
//
// The one layout that the table does not hold is that of a game's definitions, which nests: see bind's readGame.
//
// The core and the SDKs are built together, so ops and tags may be renumbered. Codes and enums may not.
package main

import (
	"bytes"
	"embed"
	"fmt"
	"go/format"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"
)

// command is what brings the outputs up to date.
const command = "go generate ./internal/client/bind"

//go:embed *.tmpl
var templates embed.FS

// An output is a generated file, by its path from the repository's root.
type output struct {
	path, template string
	language       language

	// If these are set, only what lies between them is generated.
	after, before string
}

var outputs = []output{
	{path: "internal/client/bind/protocol.go", template: "go.tmpl", language: golang},
	{path: "internal/client/bind/protocol_test.go", template: "gotest.tmpl", language: golang},
	{path: "sdk/c/protocol.h", template: "c.tmpl", language: clang},
	{path: "sdk/c/warren.h", template: "ccodes.tmpl", language: clang, after: "/* ---- Errors ---- */\n", before: "\n/* Explains this thread's last error."},
	{path: "sdk/csharp/package/Runtime/Binding/Protocol.cs", template: "cs.tmpl", language: csharp},
	{path: "sdk/js/src/protocol.ts", template: "ts.tmpl", language: typescript},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: table REPOSITORY_ROOT, or: ", command)
	}
	for _, o := range outputs {
		text, err := o.generate(os.Args[1])
		if err == nil {
			err = os.WriteFile(filepath.Join(os.Args[1], o.path), text, 0o644)
		}
		if err != nil {
			log.Fatalf("%s: %v", o.path, err)
		}
	}
}

// generate returns what the file should hold.
func (o output) generate(root string) ([]byte, error) {
	text, err := o.render()
	switch {
	case err != nil:
		return nil, err
	case strings.HasSuffix(o.path, ".go"):
		return format.Source(text)
	case o.after == "":
		return text, nil
	}
	old, err := readText(filepath.Join(root, o.path))
	if err != nil {
		return nil, err
	}
	head, rest, _ := bytes.Cut(old, []byte(o.after))
	_, tail, found := bytes.Cut(rest, []byte(o.before))
	if !found {
		return nil, fmt.Errorf("the generated part must lie between %q and %q", o.after, o.before)
	}
	return slices.Concat(head, []byte(o.after), text, []byte(o.before), tail), nil
}

// readText allows for a checkout that has changed the ends of lines.
func readText(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), err
}

func (o output) render() ([]byte, error) {
	l := o.language
	t, err := template.New(o.template).Funcs(template.FuncMap{
		"pascal": pascal, "snake": snake, "upper": upper, "goName": goName,
		"param": l.param, "put": l.put, "putFrom": l.putFrom, "field": l.field, "get": l.get,
		"params": each(l.param), "gets": each(l.get), "fieldTypes": each(l.field),
		"names": each(func(f field) string { return l.variable(f.Name) }),
	}).Option("missingkey=error").ParseFS(templates, o.template)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = t.Execute(&text, map[string]any{
		"Mark":       "Code generated from internal/client/bind/table by go generate. DO NOT EDIT.",
		"SessionOps": sessionOps, "RoomOps": slices.Concat(flowOps, calls), "Calls": calls, "Ops": slices.Concat(sessionOps, flowOps, calls),
		"States": states, "Notices": notices, "Endings": endings, "Records": slices.Concat(states, notices, endings),
		"Options": options, "Parts": parts, "Enums": enums, "Codes": codes,
	})
	return bytes.ReplaceAll(text.Bytes(), []byte("\r\n"), []byte("\n")), err
}
