@tool
@icon("warren.svg")
class_name WarrenRoom
extends Node
## One player's place in one game in progress.
##
## Its children say what the game is made of: [WarrenSpawner], [WarrenEvent], [WarrenRequest] and [WarrenObjects].
## It sends and receives at the end of every frame, paused or not, and reconnects by itself. It leaves the room when it
## leaves the tree, so make it an autoload if the game changes scenes.
## [codeblock]
## func _ready() -> void:
## 	if await $Room.join("friday") != OK:
## 		print($Room.get_error_message())
## 		return
## 	$Room/Spawner.spawn(preload("hero.tscn").instantiate())
## [/codeblock]
## A method that fails returns an [enum Error], which [method get_error_message] explains. One that is the game's own
## mistake is printed too.

## Emitted once a join has succeeded, and what the room already held has been announced.
signal joined
## Emitted when a join has failed or the room is over. After [method leave] the error is [constant OK].
signal closed(error: Error, message: String)
## Emitted for each member who joins, and on joining for those who are there, this one included.
signal member_joined(member: WarrenMember)
## Emitted when a member has gone out of reach, come back or changed zone.
signal member_changed(member: WarrenMember)
## Emitted when a member has given up or lost its seat.
signal member_left(member: WarrenMember)
## Emitted on joining and on each change of zone, before the zone's entities are spawned. Load the level here.
signal zone_entered(zone: int)
## Emitted when this member's zone has a new master.
signal master_changed(member: int)
## Emitted when this member's party has changed.
signal party_changed
## Emitted for an invitation to a party. Answer with [method accept] or [method decline].
signal invited(from: int)
## Emitted at the moderator when someone asks to join. Answer with [method admit] or [method refuse]. While nothing is
## connected, all are admitted.
signal knocked(knock: int, player_name: String, token: PackedByteArray)
## Emitted when a member has broken a rule, such as a speed limit.
signal rule_broken(member: int, entity: int, reason: String)
## Emitted when reliable events may have been lost, as in a restart of a hub's server.
signal events_missed
signal _settled(error: Error)

enum _State { CLOSED, JOINING, JOINED, LEAVING }
enum _Status { NAME, TICKET, ME, MASTER, MODERATOR, ZONE, NOW, ONLINE }

## A [member url] for a room of one seat, with no server.
const OFFLINE := "offline:"
## For [method move]: a fresh zone that is closed to others.
const NEW_ENCOUNTER := 0xffffffff

const _Schema := preload("schema.gd")
# The room's turn comes after that of the game's own nodes.
const _LATE := 1000

## The address of a Warren server, or [constant OFFLINE].
@export var url := "ws://127.0.0.1:7450":
	set(value):
		url = value
		update_configuration_warnings()
## The game's name, which by default is the project's. Each game has rooms of its own.
@export var game := ""
## With [constant OFFLINE], the master that the room is played under.
@export var offline_master: WarrenMaster

@export_group("Player")
## What other members see as [member WarrenMember.name].
@export var player_name := ""
## The zone to start in.
@export var first_zone := 0
## If [code]true[/code], this player's address is never revealed to other members.
@export var relay_only := false
## If [code]true[/code], it connects directly even in a listed room, which reveals its address to strangers.
@export var direct := false

@export_group("New Room")
## If [code]true[/code], everything goes through the server. Otherwise members connect to each other where they can.
@export var hub := false
## Up to 16, or 2,000 in a hub. With 0 there are 8, or 256 in a hub.
@export_range(0, 2000) var seats := 0
## Samples of motion a second. With 0 there are 10, or 30 in a game with inputs.
@export_range(0, 60) var tick_rate := 0
## Motion out of view is sent every so many ticks: with 0 every 25, and with -1 never.
@export_range(-1, 100, 1, "or_greater") var far_every := 0
## If [code]true[/code], the longest-standing member answers [signal knocked], and may [method kick].
@export var moderated := false
## A room with labels is listed in the lobby, and a [method join] with no name looks for one that has them.
@export var labels: Dictionary[String, String] = {}
## The room is deleted this long after it empties. With 0, one that has objects stays.
@export_range(0, 86400, 1, "or_greater", "suffix:s") var keep := 0.0

@export_group("Simulated Network")
## Delay to add, for testing.
@export_range(0, 1, 0.001, "suffix:s") var lag := 0.0
## Variation of the delay to add.
@export_range(0, 1, 0.001, "suffix:s") var jitter := 0.0
## The share of packets to lose.
@export_range(0, 1, 0.01) var loss := 0.0

## Set by the room's creator, and asked of everyone after.
var passphrase := ""
## A JWT, where the server asks for one.
var auth := ""
## Where there are no JWTs, this says who the player is: a random secret of at least 16 bytes that the game keeps.
var guest := ""
## Those who [method join] with no name and with this random secret, of at least 16 bytes, land in one room or not at
## all. Each waits 30 seconds for the rest.
var group := ""
## How many are in the [member group], this player included: at most 16.
var group_size := 0
## Up to 4 KiB for the other members and the moderator to read.
var token := PackedByteArray()

var _native := WarrenNative.new()
var _state := _State.CLOSED
var _serving := false
var _must_leave := false
var _game: Dictionary
# An entity whose scene has been freed is null here, so that no other is made for it.
var _entities: Dictionary[int, WarrenEntity] = {}
# Those that have had a step before they were announced, which they may never be.
var _early: Array[int] = []


## Joins a room, and creates it unless [param existing] is set. Use [code]await[/code].
## [br][br]
## With no name it joins any open room that has its [member labels]. With no labels either it creates a private room,
## whose [method get_room_name] is a short code to give to friends.
## [br][br]
## At a [WarrenMaster] it only waits for the zone to be announced, so that one scene can serve both ends.
func join(room_name: String = "", existing: bool = false) -> Error:
	return await _join(room_name, existing, "")


## Takes up the seat and the entities of the member who had this [method get_ticket], as after a crash.
func rejoin(room_name: String, ticket: String) -> Error:
	return await _join(room_name, true, ticket)


## Delivers what is queued, for a second at most, and gives up the seat. If it is called from one of Warren's signals,
## that happens at the end of the frame.
func leave() -> void:
	if _native.is_busy():
		_must_leave = _state != _State.CLOSED
	elif _state != _State.CLOSED:
		_close(OK, "")


## Asks the lobby for this game's open rooms that have some labels, in order of name. Use [code]await[/code]. Each has
## [code]name[/code], [code]labels[/code], [code]members[/code], [code]seats[/code], [code]hub[/code],
## [code]locked[/code] and [code]moderated[/code]. For the next page, pass the last name as [param after].
## After a failure the list is empty, and [method get_error_message] is not.
func list_rooms(with_labels: Dictionary = {}, after: String = "", limit: int = 100) -> Array[Dictionary]:
	var lobby := WarrenNative.new()
	var rooms: Array[Dictionary] = []
	if _gather().define(lobby, null) == OK and lobby.list(url, with_labels, auth, after, limit) == OK:
		var found: Variant = lobby.get_listings()
		while found == null and lobby.get_error() == ERR_BUSY:
			await (Engine.get_main_loop() as SceneTree).process_frame
			found = lobby.get_listings()
		if found != null:
			rooms.assign(found)
			_native.set_message("")
			return rooms
	_native.set_message(lobby.get_message())
	return rooms


## Returns the game's definitions as a file, for the commands [code]warren generate[/code] and [code]warren diff[/code].
## If one is bad the text is empty, and [method get_error_message] is not.
func get_definitions() -> String:
	var describer := WarrenNative.new()
	var file: Variant = describer.get_definitions() if _gather().define(describer, null) == OK else null
	_native.set_message(describer.get_message())
	return file if file else ""


## Explains the last error of this room, or of its definitions or entities.
func get_error_message() -> String:
	return _native.get_message()


## Returns whether this member is in a room. That is so from the first signal of a join.
func is_joined() -> bool:
	return get_my_id() != 0


## Returns whether the server is in reach. Members who are connected directly play on without it.
func is_online() -> bool:
	return _native.get_status(_Status.ONLINE)


## Returns whether this member is its zone's master.
func is_master() -> bool:
	return is_joined() and get_master_id() == get_my_id()


## Returns whether this room is a zone of a [WarrenMaster].
func is_trusted_master() -> bool:
	return _serving


## Returns whether the signal that is being emitted is not news, as on joining. Build the scene, but skip the effects.
func is_catching_up() -> bool:
	return _native.is_catching_up()


## Returns the room's name, or its code.
func get_room_name() -> String:
	return _native.get_status(_Status.NAME)


## Returns the secret that [method rejoin] takes.
func get_ticket() -> String:
	return _native.get_status(_Status.TICKET)


## Returns this member's ID, or 0.
func get_my_id() -> int:
	return _native.get_status(_Status.ME)


## Returns the ID of the master of this member's zone.
func get_master_id() -> int:
	return _native.get_status(_Status.MASTER)


## Returns the moderator's ID, or 0.
func get_moderator_id() -> int:
	return _native.get_status(_Status.MODERATOR)


## Returns the zone that this member is in.
func get_zone() -> int:
	return _native.get_status(_Status.ZONE)


## Returns the room's clock in seconds, which is the same for every member.
func get_time() -> float:
	return _native.get_status(_Status.NOW)


## Returns the members in order of joining, this one included.
func get_members() -> Array[WarrenMember]:
	var members: Array[WarrenMember] = []
	for facts: Dictionary in _native.get_members():
		members.append(WarrenMember.new(facts))
	return members


## Returns a member, or [code]null[/code].
func get_member(id: int) -> WarrenMember:
	var found: Array = _native.get_members(id)
	return WarrenMember.new(found[0]) if found else null


## Returns an entity of this zone, or [code]null[/code].
func get_entity(id: int) -> WarrenEntity:
	return _entities.get(id)


## Describes the link to the server, or to a member of a mesh: [code]path[/code], [code]round_trip[/code] in seconds,
## [code]loss[/code], [code]bytes_in[/code], [code]bytes_out[/code], [code]packets_in[/code], [code]packets_out[/code],
## and the room's counts [code]clamped[/code], [code]dropped[/code] and [code]corrections[/code].
func get_stats(member: int = 0) -> Dictionary:
	return _native.get_stats(member)


## Says what the player sees, so that less is sent of the rest. In 3D it is on the ground: x and z.
func set_view(view: Rect2) -> Error:
	return _native.set_view(view.position.x, view.position.y, view.end.x, view.end.y)


## Is for a trusted master, and limits what a member of its zone sees.
func set_view_of(member: int, view: Rect2) -> Error:
	return _native.set_view_of(member, view.position.x, view.position.y, view.end.x, view.end.y)


## Opens or closes the room. One that is closed leaves the lobby, and admits only those who have been in it.
func set_open(open: bool) -> Error:
	return _native.set_open(open)


## Begins a commit, which changes several objects at once.
func create_commit() -> WarrenCommit:
	var commit := WarrenCommit.new()
	commit._room = self
	return commit


## Asks to move to a zone. This member stays where it is until [signal zone_entered].
func enter(zone: int) -> Error:
	return _native.enter(zone)


## Is for a zone's master, and moves some of its members to another, or to a [constant NEW_ENCOUNTER].
func move(members: Array[int], zone: int) -> Error:
	return _native.move(zone, members)


## Invites a member to this member's party.
func invite(member: int) -> Error:
	return _native.invite(member)


## Joins the party of a member who has invited this one.
func accept(inviter: int) -> Error:
	return _native.accept(inviter)


## Turns an invitation down.
func decline(inviter: int) -> Error:
	return _native.decline(inviter)


## Leaves this member's party.
func leave_party() -> Error:
	return _native.leave_party()


## Returns the IDs of a member's party, the leader first. By default that member is this one.
func get_party(member: int = 0) -> Array[int]:
	return Array(_native.get_party(member if member else get_my_id()), TYPE_INT, &"", null)


## Moves this member's party, or it alone, to a fresh zone that is closed to others.
func start_encounter() -> Error:
	return _native.start_encounter()


## Returns the members of an encounter to where they came from.
func end_encounter() -> Error:
	return _native.end_encounter()


## Lets in someone who has [signal knocked].
func admit(knock: int) -> Error:
	return _native.admit(knock)


## Turns away someone who has [signal knocked].
func refuse(knock: int, reason: String = "") -> Error:
	return _native.refuse(knock, reason)


## Is for the moderator or a trusted master, and throws a member out.
func kick(member: int, reason: String = "") -> Error:
	return _native.kick(member, reason)


## Is [method kick], and keeps the member out for so many seconds.
func ban(member: int, seconds: float, reason: String = "") -> Error:
	return _native.ban(member, seconds, reason)


# Internal processing, so that a script that extends this one may have a _process of its own.
func _notification(what: int) -> void:
	match what:
		NOTIFICATION_ENTER_TREE when not Engine.is_editor_hint():
			process_mode = PROCESS_MODE_ALWAYS
			process_priority = _LATE
			process_physics_priority = _LATE
			set_process_internal(true)
			set_physics_process_internal(true)
		NOTIFICATION_INTERNAL_PHYSICS_PROCESS:
			_native.write_physics(1.0 / Engine.physics_ticks_per_second)
		NOTIFICATION_INTERNAL_PROCESS:
			_frame()
		NOTIFICATION_EXIT_TREE:
			leave()
		NOTIFICATION_CHILD_ORDER_CHANGED when is_inside_tree():
			update_configuration_warnings()


func _get_configuration_warnings() -> PackedStringArray:
	var warnings := PackedStringArray()
	if not (url == OFFLINE or url.begins_with("ws://") or url.begins_with("wss://")):
		warnings.append("The URL must begin with ws:// or wss://, or be \"offline:\".")
	if not get_children().any(func(child: Node) -> bool: return child is WarrenDefinition):
		warnings.append("Add a WarrenSpawner, WarrenEvent, WarrenRequest or WarrenObjects as a child.")
	return warnings


func _join(room_name: String, existing: bool, ticket: String) -> Error:
	if _serving:
		return OK if _state == _State.JOINED else await _settled
	leave()
	if _state != _State.CLOSED:
		await closed
	var error := _start(room_name, existing, ticket)
	return error if error else await _settled


func _start(room_name: String, existing: bool, ticket: String) -> Error:
	var error := _define()
	var process := 0
	if not error and url == OFFLINE and offline_master:
		error = offline_master._serve(OFFLINE)
		process = offline_master._native.get_process()
		_native.set_message(offline_master.get_error_message())
	if not error:
		error = _native.join(self, room_name, existing, ticket, process)
	if error:
		closed.emit(error, get_error_message())
	else:
		_state = _State.JOINING
	return error


func _gather() -> _Schema:
	var schema := _Schema.new()
	schema.game.name = game if game else str(ProjectSettings.get_setting("application/config/name"))
	for child in get_children():
		if child is WarrenDefinition:
			child._define(schema)
	return schema


func _define() -> Error:
	var schema := _gather()
	_game = schema.game
	return schema.define(_native, self)


# Makes this room the zone that a WarrenMaster is beginning.
func _adopt() -> Error:
	var error := _define()
	if not error:
		error = _native.adopt()
	_serving = not error
	_state = _State.JOINING if _serving else _State.CLOSED
	return error


func _frame() -> void:
	if _state == _State.CLOSED or _native.is_busy():
		return
	if _serving:
		_native.write_all() # its process updates it
	elif not _must_leave:
		_native.write_state() # the update may hand an entity over
		var error := _native.update()
		if error == OK:
			_on_frame()
		elif error != ERR_BUSY:
			_close(error, get_error_message())
	if _must_leave:
		_close(OK, "")


# Follows each update.
func _on_frame() -> void:
	_native.write_all()
	_native.draw_all()
	for kind: Dictionary in _game.kinds:
		if is_instance_valid(kind.node):
			kind.node._look_for_handler()
	if _early:
		_sweep_early()
	if _state == _State.JOINING and not _must_leave:
		_state = _State.JOINED
		joined.emit()
		if _state == _State.JOINED:
			_settled.emit(OK)


func _close(error: Error, message: String) -> void:
	_must_leave = false
	if _serving:
		_native.abort()
		return
	_state = _State.LEAVING
	_native.leave()
	if url == OFFLINE and offline_master:
		offline_master._close()
	_on_end(error, message)


func _on_end(error: Error = OK, message: String = "") -> void:
	for id: int in _entities.keys():
		_on_despawn(id)
	_state = _State.CLOSED
	_must_leave = false
	if error:
		_native.set_message(message)
	_settled.emit(error if error else ERR_CONNECTION_ERROR)
	closed.emit(error, message)


# Calls a method of WarrenNative whose last argument is told how it has ended.
func _wait_for(method: StringName, arguments: Array) -> WarrenAnswer:
	var answer := WarrenAnswer.new()
	answer.error = _native.callv(method, arguments + [answer._come])
	if answer.error:
		answer.message = get_error_message()
	else:
		await answer._came
	return answer


func _index_of(list: String, named: StringName) -> int:
	var index: int = _game[list].find_custom(func(definition: Dictionary) -> bool: return definition.value.key == named)
	if index < 0:
		_native.complain("warren: \"%s\" is not among the room's %s" % [named, list])
	return index


# Returns the entity of a new instance, with its kind found, or says why there is none.
func _entity_in(node: Node) -> WarrenEntity:
	var entity := WarrenEntity.of(node)
	if not is_joined():
		_native.complain("warren: no room has been joined")
	elif not entity:
		_native.complain("warren: %s has no WarrenEntity under it" % node)
	elif entity.id:
		_native.complain("warren: %s is an entity already" % node)
	else:
		entity._kind = _index_of("kinds", entity._kind_name())
		return entity if entity._kind >= 0 else null
	return null


func _register(entity: WarrenEntity, id: int) -> void:
	var earlier: WarrenEntity = _entities.get(id)
	if earlier: # it was announced before it was placed
		entity._announced = earlier._announced
		earlier.id = 0
		earlier.get_parent().queue_free()
	entity.id = id
	entity.room = self
	_entities[id] = entity


func _has_announced(spawner: WarrenSpawner) -> bool:
	for entity: WarrenEntity in _entities.values():
		if entity and entity._announced and _game.kinds[entity._kind].node == spawner:
			return true
	return false


func _announce_end(entity: WarrenEntity) -> void:
	if entity._announced:
		entity._announced = false
		entity.despawned.emit()
		_game.kinds[entity._kind].node.despawned.emit(entity.get_parent())


# Follows the freeing of an entity's scene.
func _lose(entity: WarrenEntity, despawns: bool) -> void:
	_native.unbind(entity.id)
	_entities[entity.id] = null
	if despawns and _native.get_standing(entity.id, WarrenEntity._Standing.MINE):
		_native.despawn(entity.id)


func _instantiate(kind: int, id: int) -> void:
	var node: Node = _game.kinds[kind].scene.instantiate()
	var entity := WarrenEntity.of(node)
	entity._kind = kind
	_register(entity, id)
	_native.bind(kind, entity._holders(), entity._moves_in_physics(), id)
	_native.draw_entity(id)
	_game.kinds[kind].node._add(node)


func _sweep_early() -> void:
	for id: int in _early.duplicate():
		var entity: WarrenEntity = _entities.get(id)
		if entity and entity._announced:
			_early.erase(id)
		elif not _native.get_standing(id, WarrenEntity._Standing.THERE):
			_early.erase(id)
			_native.unbind(id)
			_on_despawn(id)


# WarrenNative calls the rest.


func _on_early_step(kind: int, id: int) -> void:
	if id not in _entities:
		_early.append(id)
		_instantiate(kind, id)


func _on_spawn(kind: int, id: int) -> void:
	if _state == _State.LEAVING:
		return
	if id not in _entities:
		_instantiate(kind, id)
	var entity: WarrenEntity = _entities.get(id)
	if entity:
		var spawner: WarrenSpawner = _game.kinds[kind].node
		spawner._look_for_handler()
		entity._announced = true
		spawner.spawned.emit(entity.get_parent())


func _on_despawn(id: int) -> void:
	var entity: WarrenEntity = _entities.get(id)
	if entity:
		entity.get_parent().queue_free()
		_announce_end(entity)
		entity.id = 0
	_entities.erase(id)


func _on_owner(id: int, member: int) -> void:
	if _entities.get(id):
		_entities[id].owner_changed.emit(member)


func _on_show(id: int) -> void:
	if _entities.get(id):
		_entities[id].changed.emit()


func _on_correction(id: int, field: String, predicted: Variant, actual: Variant) -> void:
	if _entities.get(id):
		_entities[id].corrected.emit(field, predicted, actual)


func _on_step(id: int, input: Dictionary, driver: int, number: int, delta: float, seen_at: float, is_final: bool, is_replay: bool) -> void:
	var step := WarrenStep.new()
	step._room = self
	step.driver = driver
	step.number = number
	step.delta = delta
	step.seen_at = seen_at
	step.is_final = is_final
	step.is_replay = is_replay
	_entities[id].get_parent().call(&"_warren_step", input, step)


func _on_event(index: int, value: Dictionary, from: int, entity: int) -> void:
	var event: WarrenEvent = _game.events[index].node
	if not entity:
		event.received.emit(value, from)
	elif _entities.get(entity):
		_entities[entity].commanded.emit(event.name, value, from)


func _on_question(index: int, value: Dictionary, from: int, entity: int, handle: PackedByteArray) -> void:
	var request: WarrenRequest = _game.requests[index].node
	var question := WarrenQuestion.new()
	question.request = request.name
	question.value = value
	question.from = from
	question._native = _native
	question._index = index
	question._handle = handle
	var receiver: Node = _entities.get(entity) if entity else request
	if receiver and receiver.has_connections(&"asked"):
		receiver.emit_signal(&"asked", question)
	else:
		question.refuse("its receiver has no handler")


func _on_object(definition: int, index: int, value: Dictionary, old: Dictionary, member: int) -> void:
	var objects: WarrenObjects = _game.objects[definition].node
	if member:
		objects.member_changed.emit(member, index, value, old)
	else:
		objects.changed.emit(index, value, old)


func _on_member(change: int, facts: Dictionary) -> void:
	var signals: Array[Signal] = [member_joined, member_changed, member_changed, member_changed, member_left] # by warren_notice_type
	signals[change].emit(WarrenMember.new(facts))


func _on_knock(knock: int, facts: Dictionary) -> void:
	if knocked.has_connections():
		knocked.emit(knock, facts.name, facts.token)
	else:
		admit(knock)


func _on_warning(text: String) -> void:
	push_warning(text)
