@tool
@icon("warren.svg")
class_name WarrenEntity
extends Node
## Makes its scene a kind of entity, and keeps chosen properties in step.
##
## Put it under the scene's root, and list the scene in a [WarrenSpawner]. An entity has one owner, which moves the
## scene as it would offline. Every other member's copy follows, smoothly and a little in the past. A setter tells of
## each change, and first runs before [method Node._ready].
## [codeblock]
## func _physics_process(_delta: float) -> void:
## 	if $WarrenEntity.is_mine():
## 		velocity = Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down") * 200
## 		move_and_slide()
## [/codeblock]
## An owner may also let another member drive the entity by inputs. The root's script then has the method below, which
## the driver runs at once and the owner for real. It runs again whenever the two have come to differ, so it must
## depend only on its arguments, on [member properties] and on what never moves. A scene that has the method and no
## [member input_fields] is moved by it after [method WarrenStep.spawn].
## [codeblock]
## func _warren_step(input: Dictionary, step: WarrenStep) -> void:
## 	move_and_collide(input.move * 200 * step.delta)
## [/codeblock]

## Emitted when the entity has passed to another member.
signal owner_changed(member: int)
## Emitted after properties other than motion have changed.
signal changed
## Emitted at the owner for each [method command].
signal commanded(event: StringName, value: Dictionary, from: int)
## Emitted at the owner for each [method ask]. While nothing is connected, all are refused.
signal asked(question: WarrenQuestion)
## Emitted at the driver for each field that it has predicted wrongly.
signal corrected(field: String, predicted: Variant, actual: Variant)
## Emitted when the entity has gone, before the scene is freed.
signal despawned

## Who owns the entities of a kind.
enum Ownership {
	SPAWNER, ## Whoever spawned it. It goes when that member does.
	NEAREST, ## The member whose view is nearest. See [method WarrenRoom.set_view].
	ZONE_MASTER, ## The zone's master.
}

## When the owner moves the scene.
enum Callback {
	AUTO, ## In physics, if the root is a physics body or has [method Node._physics_process].
	PHYSICS, ## In physics frames.
	IDLE, ## In process frames.
}

enum _Standing { THERE, MINE, OWNER, DRIVER }

const _Schema := preload("schema.gd")

## The root's properties that are kept in step, each with its tags. A child's is written [code]Sprite:frame[/code].
## [codeblock]
## {"position": "position,step=1/16", "rotation": "motion,angle", "health": "min=0,max=100", "title": ""}
## [/codeblock]
## Those tagged [code]position[/code] or [code]motion[/code] are smoothed. A type is that of the property, unless the
## tags begin with another. See [WarrenDefinition].
@export var properties: Dictionary[String, String] = {"position": "position"}:
	set(value):
		properties = value
		update_configuration_warnings()
## The kind's name, which by default is that of the scene's file.
@export var kind := ""
## Who owns the entities of this kind.
@export var ownership := Ownership.SPAWNER
## When the owner moves the scene, so that others draw it evenly.
@export var moves_in := Callback.AUTO

@export_group("Sight")
## If [code]true[/code], its motion goes to the whole zone every tick, whatever their views.
@export var unscoped := false
## If [code]true[/code], it exists for a member only in or near that member's view.
@export var local := false
## If [code]true[/code], its motion is carried on when a sample is late. Otherwise it waits.
@export var extrapolate := true

@export_group("Input", "input_")
## What a driver gives. See [WarrenDefinition]. The tag [code]press[/code] makes a bool true in exactly one step.
@export var input_fields: Dictionary[String, String] = {}:
	set(value):
		input_fields = value
		update_configuration_warnings()
## The input's name, which by default is the kind's with [code]_input[/code] after it.
@export var input_name := ""
## Steps a second, whatever the frame rate.
@export_range(1, 240) var input_rate := 60
## The furthest that [member WarrenStep.seen_at] lies in the owner's past.
@export_range(0.001, 1, 0.001, "suffix:s") var input_max_rewind := 0.25

## The entity's ID, which is the same for every member. It is 0 while the scene is no entity.
var id := 0
## The room that the entity is in, or [code]null[/code].
var room: WarrenRoom

var _kind := -1
var _placed := false
var _announced := false
var _discarded := false
var _native: WarrenNative:
	get:
		return room._native if is_instance_valid(room) else WarrenNative.new()


## Returns the [WarrenEntity] under a scene's root, or [code]null[/code].
static func of(root: Node) -> WarrenEntity:
	if root:
		for child in root.get_children():
			if child is WarrenEntity:
				return child
	return null


## Returns whether this member owns the entity, and so may change it.
func is_mine() -> bool:
	return _native.get_standing(id, _Standing.MINE) != 0


## Returns the ID of the member who owns the entity.
func get_owner_id() -> int:
	return _native.get_standing(id, _Standing.OWNER)


## Makes the move that the owner has just made a jump, which nobody smooths.
func teleport() -> Error:
	return _native.write_entity(id, true)


## Returns the newest [member properties] that have come, which are ahead of those that the scene shows.
func get_value() -> Dictionary:
	return _native.get_value(_kind, id) if id else {}


## Returns the moment that the scene shows, on [method WarrenRoom.get_time]'s clock. Send it with a hit.
func get_drawn_at() -> float:
	return _native.get_drawn_at(id)


## Returns the [member properties] as others drew them at a moment in the last second, or nothing if it was not there.
func get_value_at(time: float) -> Dictionary:
	return _native.get_value(_kind, id, time) if id else {}


## Sends the room's [WarrenEvent] of this name to the entity's owner, whoever that is by then. See [signal commanded].
func command(event: StringName, value: Dictionary = {}) -> Error:
	if not id:
		return ERR_DOES_NOT_EXIST
	var index := room._index_of("events", event)
	return _native.command(index, value, id) if index >= 0 else ERR_INVALID_PARAMETER


## Asks the entity's owner the room's [WarrenRequest] of this name. Use [code]await[/code]. See [signal asked].
func ask(request: StringName, value: Dictionary = {}) -> WarrenAnswer:
	var index := room._index_of("requests", request) if id else -1
	if index >= 0:
		return await room._wait_for(&"ask", [index, value, null, id])
	var answer := WarrenAnswer.new()
	answer.error = ERR_INVALID_PARAMETER if id else ERR_DOES_NOT_EXIST
	answer.message = room.get_error_message() if id else "warren: the scene is not an entity"
	return answer


## Makes this member the owner until [method release]. With [code]await[/code] it returns [constant OK], or
## [constant ERR_ALREADY_IN_USE] if another member holds it.
func hold() -> Error:
	return (await room._wait_for(&"hold", [id])).error if id else ERR_DOES_NOT_EXIST


## Ends a [method hold].
func release() -> Error:
	return _native.release(id)


## Ties this member's entity to where another was [param lag] seconds ago, plus a [Vector2] or [Vector3]. With no lag
## it rides on the leader. With no leader it stops following.
func follow(leader: WarrenEntity, offset: Variant = Vector3.ZERO, lag: float = 0.0) -> Error:
	var by: Vector3 = Vector3(offset.x, offset.y, 0) if offset is Vector2 else offset
	return _native.follow(id, leader.id if leader else 0, by.x, by.y, by.z, lag)


## Hides this member's entity from all but these members and its zone's master.
func show_only(members: Array[int]) -> Error:
	return _native.show_only(id, members)


## Shows this member's entity to everyone again.
func show_all() -> Error:
	return _native.show_all(id)


## Lets a member drive this member's entity, or with 0 nobody.
func set_driver(member: int) -> Error:
	return _native.set_driver(id, member)


## Returns the ID of the member who drives the entity, or 0.
func get_driver() -> int:
	return _native.get_standing(id, _Standing.DRIVER)


## Returns whether this member drives the entity.
func is_driven_here() -> bool:
	return id != 0 and get_driver() == room.get_my_id()


## Gives the driver's input, and runs the steps that are due. Call it once in each [method Node._process].
func give(input: Dictionary) -> Error:
	return _native.give(_kind, id, input) if id else ERR_DOES_NOT_EXIST


func _notification(what: int) -> void:
	if what == NOTIFICATION_EXIT_TREE and id and is_instance_valid(room):
		_discarded = get_parent().is_queued_for_deletion()
		_native.write_entity(id, false) # a despawn carries the last values
		if _discarded:
			room._announce_end(self)
	elif what == NOTIFICATION_PREDELETE and id and is_instance_valid(room):
		# What others could take over outlives a level that only this member has freed.
		room._lose(self, _discarded or (ownership == Ownership.SPAWNER and not _placed))
	elif what == NOTIFICATION_EDITOR_PRE_SAVE:
		update_configuration_warnings()


func _get_configuration_warnings() -> PackedStringArray:
	if not owner or get_parent() != owner:
		return ["This node must be a child of its scene's root."]
	var schema := _Schema.new()
	var description := _describe(schema)
	schema.add("kinds", description)
	var warnings := schema.check()
	for part: Dictionary in description.value.parts:
		if part.property in [&"position", &"rotation", &"quaternion"] and not part.get("motion", true):
			warnings.append("%s will not be smoothed. Tag it \"position\" or \"motion\"." % part.key)
	return warnings


func _kind_name() -> String:
	return kind if kind else get_parent().scene_file_path.get_file().get_basename()


func _moves_in_physics() -> bool:
	var root := get_parent()
	if moves_in == Callback.AUTO:
		return root.is_class("PhysicsBody2D") or root.is_class("PhysicsBody3D") or root.has_method(&"_physics_process")
	return moves_in == Callback.PHYSICS


# Returns the node that has each of the properties.
func _holders() -> Array[Node]:
	var holders: Array[Node] = []
	for key in properties:
		holders.append(get_parent().get_node_or_null(key.get_slice(":", 0) if ":" in key else "."))
	return holders


func _describe(schema: _Schema) -> Dictionary:
	var named := _kind_name()
	if named.is_empty():
		schema.problems.append("a scene with no file needs a Kind")
	var fields := {}
	var samples := {}
	var holders := _holders()
	for key in properties:
		var holder: Node = holders.pop_front()
		samples[key] = _sample(holder, key.get_slice(":", key.count(":"))) if holder else null
		if samples[key] == null or key.count(":") > 1:
			schema.problems.append("%s: the scene has no property \"%s\", or it has no type" % [named, key])
		else:
			fields[key] = properties[key]

	var steps := _has_step()
	var options := ownership | (4 if unscoped else 0) | (0 if extrapolate else 128) | (512 if local else 0) # warren.h's
	var description := {"value": schema.describe(named, fields, samples), "options": options, "steps": steps}
	if not input_fields.is_empty():
		if not steps:
			schema.problems.append("%s: it has an input, so its root needs _warren_step(input, step)" % named)
		description.input = schema.describe(input_name if input_name else named + "_input", input_fields)
		description.rate = input_rate
		description.max_rewind = roundi(input_max_rewind * 1000)
	return description


func _has_step() -> bool:
	var script: Script = get_parent().get_script()
	return script != null and script.get_script_method_list().any(
			func(method: Dictionary) -> bool: return method.name == "_warren_step")


# The editor does not run a game's scripts, so there a variable has only the type that it was declared with.
static func _sample(holder: Node, property: String) -> Variant:
	var value: Variant = holder.get(property)
	var script: Script = holder.get_script()
	if value == null and script and Engine.is_editor_hint():
		for variable in script.get_script_property_list():
			if variable.name == property:
				return Array([], TYPE_INT, &"", null) if variable.type == TYPE_ARRAY else type_convert(0, variable.type)
	return value
