@tool
class_name WarrenObjects
extends WarrenDefinition
## A type of object: numbered values that nobody owns, such as doors or inventories.
##
## The server stores them, and a member who joins late gets them all. Each is zero until a commit changes it. The
## node's name is the type's. To change several at once, use [method WarrenRoom.create_commit].
## [codeblock]
## var error: Error = await $Room/Chests.change(7, func(chest: Dictionary) -> bool:
## 	var was_shut: bool = not chest.open
## 	chest.open = true
## 	return was_shut
## )
## [/codeblock]

## Emitted for each object that has changed, and on joining for each that is not zero.
signal changed(index: int, value: Dictionary, old: Dictionary)
## Emitted in place of [signal changed] at a trusted master, for an object that is a member's own.
signal member_changed(member: int, index: int, value: Dictionary, old: Dictionary)

## Who has a set of the objects.
enum Reach {
	ROOM = 0, ## The room has one set.
	ZONE = 32, ## Each zone has its own.
	MEMBER = 64, ## Each member has its own, which no other player is sent.
	PLAYER = 1024, ## Likewise, but kept across all rooms. It needs [member WarrenRoom.auth] or [member WarrenRoom.guest].
}

## What each object holds. See [WarrenDefinition].
@export var fields: Dictionary[String, String] = {}:
	set(value):
		fields = value
		update_configuration_warnings()
## Who has a set of the objects.
@export var reach := Reach.ROOM
## If [code]true[/code], only a zone's master may change them.
@export var master_only := false


## Returns an object as the server has confirmed it. A trusted master may name the [param member] whose it is.
func get_value(index: int, member: int = 0) -> Dictionary:
	var value: Variant = room._native.get_object(_index, member, index)
	return value if value != null else {}


## Returns the objects that are not zero, by index.
func get_all(member: int = 0) -> Dictionary[int, Dictionary]:
	var all: Dictionary[int, Dictionary] = {}
	var found: Variant = room._native.get_objects(_index, member)
	if found != null:
		all.assign(found)
	return all


## Commits one [method WarrenCommit.put]. Use [code]await[/code].
func put(index: int, value: Dictionary, member: int = 0) -> Error:
	return await room.create_commit().put(self, index, value, member).apply()


## Commits one [method WarrenCommit.change]. Use [code]await[/code].
func change(index: int, function: Callable, member: int = 0) -> Error:
	return await room.create_commit().change(self, index, function, member).apply()


func _define(schema: _Schema) -> void:
	var options := reach | (16 if master_only else 0) # warren.h's
	_index = schema.add("objects", {"value": schema.describe(name, fields), "options": options, "node": self})
