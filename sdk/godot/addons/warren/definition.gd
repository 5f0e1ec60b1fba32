@tool
@icon("warren.svg")
class_name WarrenDefinition
extends Node
## The base of the nodes that tell a [WarrenRoom] what its game is made of.
##
## Each is a child of the room, and must be there before [method WarrenRoom.join]. Members who play together need the
## same definitions. Names compare without case or underscores, so a node named [code]PlayerHit[/code] is Go's
## [code]player_hit[/code].
## [br][br]
## A value is a [Dictionary], and its [b]fields[/b] give each key a type and tags. A struct, or an array of
## them, is written in JSON:
## [codeblock]
## {
## 	"text": "String,max=80",
## 	"at": "Vector2,min=0,max=1024,step=1/4",
## 	"path": "PackedVector2Array,max=32",
## 	"best": '{"name": "String", "count": "int,min=0,max=99"}',
## 	"bag": '[{"name": "String", "count": "int"}, "max=20"]',
## }
## [/codeblock]
## A key that a value leaves out is zero.

const _Schema := preload("schema.gd")

## The room that this is a child of.
var room: WarrenRoom:
	get:
		return get_parent() as WarrenRoom

var _index := -1


func _get_configuration_warnings() -> PackedStringArray:
	var schema := _Schema.new()
	if get_parent() is not WarrenRoom:
		schema.problems.append("This node must be a child of a WarrenRoom.")
	_define(schema)
	return schema.check()


func _define(_schema: _Schema) -> void:
	pass
