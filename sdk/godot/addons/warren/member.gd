class_name WarrenMember
extends RefCounted
## A member of a [WarrenRoom], as it was when this was made.

## Never 0, and the same for every member.
var id: int
## Its [member WarrenRoom.player_name]. A player has written it, so show it as plain text.
var name: String
## Its [member WarrenRoom.token].
var token: PackedByteArray
## Its seat, counted from 0.
var seat: int
## The zone that it is in.
var zone: int
## Whether it is out of reach. Its seat is kept.
var away: bool
## Whether it is reached without the server.
var direct: bool
## Who the player is. It is empty except at a trusted master.
var subject: String


func _init(facts: Dictionary = {}) -> void:
	for key: StringName in facts:
		set(key, facts[key])
