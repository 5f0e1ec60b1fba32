package main

import "strings"

// A spelling is how one language handles one type. In its code, $ is the field, # is the same
// without a plural's s, and ? is what an error calls it.
type spelling struct {
	param, put string // to write it: its declaration as a parameter, and the code
	field, get string // to read it: its type, and the code
}

// A fieldType has its spelling in each language. One that only goes one way leaves the other half out.
type fieldType struct {
	golang, c, cs, ts spelling

	// appended says that the generated writer stops short of it, and its caller writes it straight into the buffer.
	appended bool
	// inPlace says that TypeScript's handler is given the reply to read it from, so that nothing is allocated.
	inPlace bool
	// letters spell it for bind's tests: u is 4 bytes, U is 8, b is bytes, m is members and * is the rest of the reply.
	letters string
}

var (
	cU32   = spelling{"uint32_t $", "put_u32(out, $)", "uint32_t", "get_u32(in)"}
	cU64   = spelling{"uint64_t $", "put_u64(out, $)", "uint64_t", "get_u64(in)"}
	cF64   = spelling{"double $", "put_f64(out, $)", "double", "get_f64(in)"}
	cBool  = spelling{"bool $", "put_u32(out, $)", "bool", "get_u32(in)"}
	cBytes = spelling{"const void *$, size_t $_size", "put_bytes(out, $, $_size)", "wr_span", "get_bytes(in)"}

	csU32   = spelling{"uint $", "U32($)", "uint", "input.U32()"}
	csCount = spelling{"int $", "Count($)", "int", "input.Count()"}
	csU64   = spelling{"ulong $", "U64($)", "ulong", "input.U64()"}
	csBool  = spelling{"bool $", "Bool($)", "bool", "input.Bool()"}
	csBytes = spelling{"ReadOnlySpan<byte> $", "Bytes($)", "Input", "input.Bytes()"}

	tsU32   = spelling{"$: number", "u32($)", "number", "input.u32()"}
	tsF64   = spelling{"$: number", "f64($)", "number", "input.f64()"}
	tsBool  = spelling{"$: boolean | undefined", "bool($)", "boolean", "input.bool()"}
	tsBytes = spelling{"$: Uint8Array", "bytes($)", "Uint8Array", "input.bytes()"}

	goU64   = spelling{"$ uint64", "w.u64($)", "uint64", "in.u64()"}
	goBytes = spelling{"$ []byte", "w.bytes($)", "[]byte", "in.bytes()"}
)

// types are those that a layout may name, beside the table's own enums, options and parts, and lists of parts.
var types = map[string]fieldType{
	"bool":  {letters: "u", golang: spelling{"$ bool", "w.bool($)", "bool", "in.bool()"}, c: cBool, cs: csBool, ts: tsBool},
	"u32":   {letters: "u", golang: spelling{"$ uint32", "w.u32($)", "uint32", "in.u32()"}, c: cU32, cs: csU32, ts: tsU32},
	"count": {letters: "u", golang: spelling{param: "$ int", put: "w.count($)"}, c: cU32, cs: csCount, ts: tsU32},
	"f64":   {letters: "U", golang: spelling{"$ float64", "w.f64($)", "float64", "in.f64()"}, c: cF64, cs: spelling{"double $", "F64($)", "double", "input.F64()"}, ts: tsF64},
	"bytes": {letters: "b", golang: goBytes, c: cBytes, cs: csBytes, ts: tsBytes},

	// A u64 is a number in TypeScript, so it must stay below 2^53. A big is a bigint there.
	"u64": {letters: "U", golang: goU64, c: cU64, cs: csU64, ts: spelling{"$: number", "int(whole(?, $, 0))", "number", "input.int()"}},
	"big": {letters: "U", golang: goU64, c: cU64, cs: csU64, ts: spelling{"$: bigint", "big($)", "bigint", "input.big()"}},

	// A value is a game's, as bytes. A frameValue is one that may come for every entity in every frame.
	"value":      {letters: "b", appended: true, golang: goBytes, c: cBytes, cs: csBytes, ts: tsBytes},
	"frameValue": {letters: "b", appended: true, inPlace: true, golang: goBytes, c: cBytes, cs: csBytes, ts: spelling{field: "Input", get: "input"}},

	// These are a u32 to a host. The Go handler gets what that stands for.
	"entity":  {golang: spelling{field: "*entity", get: "r.readEntity(in)"}, c: cU32, cs: csU32, ts: tsU32},
	"kind":    definition("*kind", `pick(in, r.game.kinds, "kind")`),
	"event":   definition("*message", `pick(in, r.game.events, "event")`),
	"request": definition("*question", `pick(in, r.game.requests, "request")`),
	"objects": definition("*objects", `pick(in, r.game.objects, "objects")`),
	"rules":   definition("*rules", `pick(in, r.game.rules, "rules")`),
	"order":   definition("*message", "r.readOrder(in)"),

	// A mode is a bool to a host: whether the room is a hub.
	"mode": {letters: "u", golang: spelling{"$ wire.Mode", "w.bool($ == wire.Hub)", "wire.Mode", "in.mode()"}, c: cBool, cs: csBool, ts: tsBool},

	"int": {
		letters: "U",
		golang:  spelling{"$ int", "w.u64(uint64($))", "int", "in.int()"},
		c:       spelling{"int64_t $", "put_i64(out, $)", "int64_t", "(int64_t)get_u64(in)"},
		cs:      spelling{"long $", "I64($)", "long", "input.I64()"},
		ts:      spelling{"$: number", "int(whole(?, $))", "number", "input.int()"},
	},
	"time": {
		letters: "U",
		golang:  spelling{"$ time.Duration", "w.duration($)", "time.Duration", "in.duration()"},
		c:       cF64,
		cs:      spelling{"TimeSpan $", "Time($)", "TimeSpan", "input.Time()"},
		ts:      tsF64,
	},
	"text": {
		letters: "b",
		golang:  spelling{"$ string", "w.text($)", "string", "in.text()"},
		c:       spelling{"const char *$", "put_text(out, $)", "wr_span", "get_bytes(in)"},
		cs:      spelling{"string? $", "Text($)", "string", "input.Text()"},
		ts:      spelling{"$: string | undefined", "text($, ?)", "string", "input.text()"},
	},
	"zone": {
		letters: "u",
		golang:  spelling{"$ wire.ZoneID", "w.u32(uint32($))", "wire.ZoneID", "wire.ZoneID(in.u32())"},
		c:       cU32,
		cs:      csU32,
		ts:      spelling{"$: number", `u32(id32("a zone", $))`, "number", "input.u32()"},
	},
	"member": {
		letters: "u",
		golang:  spelling{"$ wire.MemberID", "w.u32(uint32($))", "wire.MemberID", "wire.MemberID(in.u32())"},
		c:       cU32,
		cs:      spelling{"MemberId $", "U32((uint)$)", "MemberId", "input.Member()"},
		ts:      spelling{"$: number", "member($)", "number", "input.u32()"},
	},
	"members": {
		letters: "m",
		golang:  spelling{"$ []wire.MemberID", "w.members($)", "[]wire.MemberID", "in.members()"},
		c:       spelling{"const warren_member_id *$, size_t #_count", "put_members(out, $, #_count)", "wr_span", "get_members(in)"},
		cs:      spelling{"Span<MemberId> $", "Members($)", "MemberList", "new MemberList(ref input)"}, // Mono cannot index a ReadOnlySpan
		ts:      spelling{"$: readonly number[]", "members($)", "number[]", "input.members()"},
	},
	"entityId": {
		letters: "U",
		golang:  spelling{"$ wire.EntityID", "w.u64(uint64($))", "wire.EntityID", "wire.EntityID(in.u64())"},
		c:       cU64,
		cs:      spelling{"NetEntityId $", "U64((ulong)$)", "NetEntityId", "input.Entity()"},
		ts:      spelling{"$: number", "int(whole(?, $, 0))", "number", "input.int()"},
	},
	"labels": {
		golang: spelling{field: "wire.Labels", get: "in.labels()"},
		c:      spelling{param: "const warren_label *$, size_t #_count", put: "put_labels(out, $, #_count)"},
		cs:     spelling{param: "IDictionary<string, string> $", put: "Labels($)"},
		ts:     spelling{param: "$: Readonly<Record<string, string>> | undefined", put: "labels($)"},
	},
	"outcome": {
		letters: "ub",
		golang:  spelling{param: "$ error", put: "w.outcome($)"},
		c:       spelling{field: "wr_result", get: "get_result(in)"},
		cs:      spelling{field: "Outcome", get: "new Outcome(ref input)"},
		ts:      spelling{field: "Outcome", get: "input.outcome()"},
	},
}

// definition is the type of a definition's place among the game's.
func definition(goType, lookUp string) fieldType {
	return fieldType{golang: spelling{field: goType, get: lookUp}, c: cU32, cs: csCount, ts: tsU32}
}

func enumType(e enum) fieldType {
	t, name := types["u32"], pascal(e.Name)
	t.cs = spelling{name + " $", "U32((uint)$)", name, "(" + name + ")input.U32()"}
	return t
}

// optionsType has no spelling in C#, whose writers take each option as an argument of its own.
func optionsType(l layout) fieldType {
	name := pascal(l.Name)
	return fieldType{
		golang: spelling{field: l.Go, get: "read" + name + "(in)"},
		c:      spelling{param: "const " + l.C + " *$", put: "put_" + snake(l.Name) + "(out, $)"},
		ts:     spelling{param: "$: " + name, put: "part(write" + name + ", $)"},
	}
}

func partType(l layout) fieldType {
	name := pascal(l.Name)
	return fieldType{
		letters: l.Fields().Letters(),
		golang:  spelling{param: "$ *" + l.Go, put: "write" + goName(l.Name) + "(w, $)"},
		c:       spelling{field: "wr_" + snake(l.Name), get: "get_" + snake(l.Name) + "(in)"},
		cs:      spelling{field: name, get: "new " + name + "(ref input)"},
		ts:      spelling{field: name, get: "read" + name + "(input)"},
	}
}

// listType is a count and then that many of a part.
func listType(l layout) fieldType {
	part := partType(l)
	return fieldType{
		letters: "*",
		golang:  spelling{param: "$ []" + l.Go, put: "w.count(len($))\nfor i := range $ {\n" + strings.ReplaceAll(part.golang.put, "$", "&$[i]") + "\n}"},
		c:       spelling{field: "wr_list", get: "get_structs(in, skip_" + snake(l.Name) + ")"},
		cs:      spelling{field: part.cs.field + "[]", get: "input.List((ref Input item) => new " + part.cs.field + "(ref item))"},
		ts:      spelling{field: part.ts.field + "[]", get: "input.list(() => " + part.ts.get + ")"},
	}
}
