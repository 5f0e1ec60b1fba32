@tool
class_name WarrenSpawner
extends WarrenDefinition
## Makes a scene's instance for each entity in this member's zone, and frees it when the entity goes.
##
## Each of [member scenes] is a kind of entity, and has a [WarrenEntity] under its root.
## [codeblock]
## var hero: Node2D = preload("hero.tscn").instantiate()
## hero.position = door.position
## $Room/Spawner.spawn(hero)
## [/codeblock]
## To despawn an entity, its owner calls [method Node.queue_free] on that root.

## Emitted once for each entity, this member's own included. Connect it before [method WarrenRoom.join], which
## announces the entities that are there already.
signal spawned(node: Node)
## Emitted when an entity has gone, before its node is freed. The node has the entity's last values. It is not
## emitted for a node that goes with a level that you free.
signal despawned(node: Node)

## The scenes that are kinds of entity.
@export var scenes: Array[PackedScene] = []:
	set(value):
		scenes = value
		update_configuration_warnings()
## The parent of the instances, which by default is this node. It may be changed at any time, as for a new level.
@export var spawn_path := NodePath():
	set(value):
		spawn_path = value
		update_configuration_warnings()

# Whether [signal spawned] has had a handler.
var _watched := false


func _init() -> void:
	process_mode = PROCESS_MODE_PAUSABLE # the room goes on during a pause, and its entities should not


## Makes a new instance an entity that this member owns, at once. If it has no parent it is added under
## [member spawn_path]. After an error it is still yours to free.
func spawn(node: Node) -> Error:
	return _create(&"spawn", node, null)


## Is [method spawn] for an entity that is hidden from the start, as by [method WarrenEntity.show_only].
func spawn_for(members: Array[int], node: Node) -> Error:
	return _create(&"spawn_for", node, members)


## Makes an instance that is part of the level the zone's entity number [param index], from 0 to 99,999. Every member
## does so in [signal WarrenRoom.zone_entered], with the same values. If the entity has changed, the node takes its
## values. If it has been despawned, the node is freed and the result is [constant ERR_DOES_NOT_EXIST].
func place(index: int, node: Node) -> Error:
	var error := _create(&"place", node, index)
	if error == ERR_DOES_NOT_EXIST:
		node.queue_free()
	return error


func _create(how: StringName, node: Node, detail: Variant) -> Error:
	var entity := room._entity_in(node)
	if not entity:
		return ERR_INVALID_PARAMETER if room.is_joined() else ERR_UNCONFIGURED
	var id: Variant = room._native.call(how, entity._kind, entity._holders(), entity._moves_in_physics(), detail)
	if id == null:
		return room._native.get_error()
	entity._placed = how == &"place"
	room._register(entity, id)
	room._native.draw_entity(id)
	if not node.get_parent():
		_add(node)
	return OK


# Godot tells nobody of a connection, so this is called in each frame and before each emission.
func _look_for_handler() -> void:
	if _watched or not spawned.has_connections():
		return
	# A connection for one emission is an await.
	_watched = spawned.get_connections().any(func(link: Dictionary) -> bool: return not link.flags & CONNECT_ONE_SHOT)
	if _watched and room._has_announced(self):
		push_warning("warren: %s.spawned was first connected after entities had been announced; connect it before join" % name)


func _add(node: Node) -> void:
	var parent := get_node_or_null(spawn_path) if spawn_path else self
	if not parent:
		push_error("warren: the spawn_path of %s leads to no node" % name)
		parent = self
	parent.add_child(node)


func _get_configuration_warnings() -> PackedStringArray:
	var warnings := super()
	if scenes.is_empty():
		warnings.append("Add the scenes that are kinds of entity to Scenes.")
	if spawn_path and not has_node(spawn_path):
		warnings.append("Spawn Path leads to no node.")
	return warnings


func _define(schema: _Schema) -> void:
	for scene in scenes:
		var root := scene.instantiate() if scene else null
		var entity := WarrenEntity.of(root)
		if entity:
			schema.add("kinds", entity._describe(schema).merged({"scene": scene, "node": self}))
		else:
			var which := scene.resource_path if scene else "an empty entry"
			schema.problems.append("%s: %s has no WarrenEntity under its root" % [name, which])
		if root:
			root.free()
