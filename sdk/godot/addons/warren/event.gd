@tool
class_name WarrenEvent
extends WarrenDefinition
## A type of message among a room's members.
##
## The node's name is the event's. To send it to whoever owns an entity, use [method WarrenEntity.command].
## [codeblock]
## $Room/Chat.received.connect(func(value: Dictionary, from: int) -> void: print(value.text))
## $Room/Chat.send({"text": "Hello"})
## [/codeblock]

## Emitted for each event that comes, with its sender's ID.
signal received(value: Dictionary, from: int)

## Who is sent an event.
enum Audience {
	ALL = 1, ## Every member, the sender included.
	OTHERS, ## Every other member.
	ZONE, ## The members of the sender's zone, the sender included.
	PARTY, ## The sender's party, the sender included.
	MASTER, ## The master of the sender's zone.
}

## What the event carries. See [WarrenDefinition].
@export var fields: Dictionary[String, String] = {}:
	set(value):
		fields = value
		update_configuration_warnings()
## If [code]true[/code], it is sent once and may be lost or overtaken, and holds at most 1,000 bytes.
@export var unreliable := false
## If [code]true[/code], it is accepted only from a zone's master.
@export var master_only := false
## If [code]true[/code], it is held until the sender's entities are drawn as they were when it was sent.
@export var timed := false


## Sends the event, which leaves at the end of this frame.
func send(value: Dictionary = {}, to: Audience = Audience.ALL) -> Error:
	return room._native.send(_index, value, to)


## Sends the event to the members with these IDs.
func send_to(members: Array[int], value: Dictionary = {}) -> Error:
	return room._native.send_to(_index, value, members)


func _define(schema: _Schema) -> void:
	var options := (8 if unreliable else 0) | (16 if master_only else 0) | (256 if timed else 0) # warren.h's
	_index = schema.add("events", {"value": schema.describe(name, fields), "options": options, "node": self})
