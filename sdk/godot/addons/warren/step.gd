class_name WarrenStep
extends RefCounted
## One run of a scene's [code]_warren_step[/code].
##
## It is good until that returns. See [WarrenEntity].

## The step's length, in seconds.
var delta: float
## Counts the entity's steps from 1. It is the same at both ends, so it can seed a roll.
var number: int
## The ID of the member who drives the entity.
var driver: int
## The moment that the driver was drawing, for [method WarrenEntity.get_value_at].
var seen_at: float
## Whether this is the owner's run, which may deal damage, send and commit.
var is_final: bool
## Whether the driver is running it again, and so should make no sound.
var is_replay: bool

var _room: WarrenRoom


## Spawns an entity of the owner's, which the driver has at once. [param node] is a new instance of a spawner's scene,
## with the values to start from. It is freed, and the spawner makes the one that stays.
func spawn(node: Node) -> Error:
	var entity := _room._entity_in(node)
	var error := ERR_INVALID_PARAMETER
	if entity:
		error = _room._native.spawn_in(entity._kind, entity._holders())
	node.free()
	return error


## Ends the step's entity, with the values that the step leaves.
func despawn() -> Error:
	return _room._native.despawn_in()
