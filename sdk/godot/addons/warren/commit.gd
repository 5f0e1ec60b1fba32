class_name WarrenCommit
extends RefCounted
## Changes to [WarrenObjects] that apply together or not at all.
##
## Make one with [method WarrenRoom.create_commit]. In each change, a trusted master may name the [code]member[/code]
## whose objects they are.
## [codeblock]
## var error: Error = await room.create_commit().change(chests, 7, open).change(bags, 0, add_coin).apply()
## [/codeblock]

var _room: WarrenRoom
var _edits: Array[Dictionary] = []


## Sets an object, whatever it held.
func put(objects: WarrenObjects, index: int, value: Dictionary, member: int = 0) -> WarrenCommit:
	return _add(objects, index, value.duplicate(true), member)


## Has a function alter an object's [Dictionary] in place. It returns [code]true[/code], or [code]false[/code] to end
## the commit with [constant ERR_SKIP]. It runs again if another member changes the object first, so it should change
## nothing else.
func change(objects: WarrenObjects, index: int, function: Callable, member: int = 0) -> WarrenCommit:
	return _add(objects, index, function, member)


## Sets all of the objects to zero.
func clear(objects: WarrenObjects, member: int = 0) -> WarrenCommit:
	return _add(objects, 0, null, member)


## Sends the commit. With [code]await[/code], it returns [constant OK] once the server has stored it, or why not.
## After [constant ERR_CONNECTION_ERROR] the outcome is unknown.
func apply() -> Error:
	return (await _room._wait_for(&"commit", [_edits])).error


func _add(objects: WarrenObjects, index: int, value: Variant, member: int) -> WarrenCommit:
	var defined := objects._index if objects.room == _room else -1
	_edits.append({"objects": defined, "index": index, "value": value, "of": member})
	return self
