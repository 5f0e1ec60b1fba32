@tool
@icon("warren.svg")
class_name WarrenMaster
extends Node
## Serves a trusted game, as a headless Godot does that no player can reach.
##
## A server that was started with [code]--trusted[/code] gives it zones. For each, it makes an instance of
## [member scene] in a world of its own, whose [WarrenRoom] is that zone's master, and frees it when the zone ends.
## That room's [i]New Room[/i] properties are those of all the game's rooms.
## [codeblock]
## func _ready() -> void:
## 	$Master.key = OS.get_environment("MASTER_KEY")
## 	$Master.serve()
## [/codeblock]

## Emitted for each zone, once its scene is in the tree.
signal zone_begun(zone: Node)
## Emitted when serving has ended. After [method stop] the error is [constant OK]; otherwise the server has refused.
signal stopped(error: Error, message: String)

## What runs one zone. It has a [WarrenRoom] with the game's definitions, and may be the scene that players run.
@export var scene: PackedScene:
	set(value):
		scene = value
		update_configuration_warnings()
## The server's address, which by default is that of the scene's room.
@export var url := ""
## The most zones to run at once, or 0 for no limit.
@export var max_zones := 0

## The server's master key. It is no export, so that it never ends up in a scene that players are given.
var key := ""

var _native := WarrenNative.new()
var _stopping := false


## Starts to serve. It keeps trying while the server is out of reach.
func serve() -> Error:
	return _serve(url)


## Hands the zones on to other masters. With [code]await[/code] it returns once that is done, and the game may quit.
func stop() -> void:
	if _native.get_process() and _native.stop_serving() == OK:
		_stopping = true
		await stopped


## Explains the last error.
func get_error_message() -> String:
	return _native.get_message()


func _notification(what: int) -> void:
	match what:
		NOTIFICATION_ENTER_TREE when not Engine.is_editor_hint():
			process_mode = PROCESS_MODE_ALWAYS
			process_priority = WarrenRoom._LATE + 1
			set_process_internal(true)
		NOTIFICATION_INTERNAL_PROCESS when _native.get_process():
			var error := _native.run_masters()
			if error:
				_close(OK if _stopping else error)
		NOTIFICATION_EXIT_TREE:
			_close()


func _get_configuration_warnings() -> PackedStringArray:
	var zone := scene.instantiate() if scene else null
	var has_room := _room_in(zone) != null
	if zone:
		zone.free()
	return [] if has_room else ["Scene must be one that has a WarrenRoom."]


func _serve(at: String) -> Error:
	var zone := scene.instantiate() if scene else null
	var room := _room_in(zone)
	var error := ERR_INVALID_DECLARATION
	if not room:
		_native.complain("warren: a master's scene must have a WarrenRoom")
	else:
		error = room._gather().define(_native, self)
	if not error:
		_stopping = false
		error = _native.serve(self, room, at if at else room.url)
	if zone:
		zone.free()
	return error


func _close(error: Error = OK) -> void:
	if _native.is_busy():
		_close.call_deferred(error)
	elif _native.get_process():
		var message := get_error_message() if error else ""
		_native.close_process()
		stopped.emit(error, message)


static func _room_in(zone: Node) -> WarrenRoom:
	if not zone or zone is WarrenRoom:
		return zone
	return zone.find_children("*", "WarrenRoom", true, false).pop_front()


# WarrenNative calls the rest.


func _on_begin() -> void:
	var zone := scene.instantiate()
	var room := _room_in(zone)
	if room._adopt() != OK:
		zone.free()
		return
	var world := SubViewport.new()
	world.own_world_3d = true
	world.render_target_update_mode = SubViewport.UPDATE_DISABLED
	world.add_child(zone)
	room.closed.connect(world.queue_free.unbind(2))
	add_child(world)
	zone_begun.emit(zone)


func _on_warning(text: String) -> void:
	push_warning(text)
