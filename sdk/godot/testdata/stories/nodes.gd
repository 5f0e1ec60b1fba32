extends Story
# Ada and Bo, who are Godots, play with Gus, who is playGus in ../../nodes_test.go.

const Hero := preload("res://hero.gd")

var sample := {
	"yes": true, "small": -128, "big": -(1 << 62), "id": 1 << 52, "narrow": 0.0625, "wide": PI, "text": "gob 🗡 é",
	"flat": Vector2(1.5, -2.25), "deep": Vector3(1.0 / 64, -8, 8), "turn": Quaternion(0, 1, 0, 0), "box": Rect2(1, 2, 3, 4),
	"cell": Vector2i(-3, 4), "tint": Color(0.25, 0.5, 0.75, 1), "data": PackedByteArray([0, 255, 7]),
	"words": PackedStringArray(["a", "bc"]), "pair": [5, 6], "rows": [PackedInt32Array([1, -2]), PackedInt32Array([3])],
	"best": {"name": "bow", "count": 99}, "bag": [{"name": "axe", "count": 2}, {"name": "", "count": 0}], "lock": PackedByteArray([171]),
}

var room: WarrenRoom = preload("res://glade.tscn").instantiate()
var spawner: WarrenSpawner = room.get_node("Spawner")
var cue: WarrenEvent = room.get_node("Cue")
var double: WarrenRequest = room.get_node("Double")
var jars: WarrenObjects = room.get_node("Jars")
var cues: Array[Array]
var heroes: Dictionary[String, Hero] = {}
var last_health: Dictionary[String, int] = {}
var crate: Node3D
var me: Hero
var other := ""


func tell() -> bool:
	other = "bo" if role == "ada" else "ada"
	set_up(room)
	add_child(room)
	cues = record(cue.received)
	spawner.spawned.connect(_on_spawned)
	spawner.despawned.connect(_on_despawned)
	room.zone_entered.connect(_on_zone_entered)
	room.invited.connect(room.accept)
	double.asked.connect(func(question: WarrenQuestion) -> void: question.answer({"n": 2 * question.value.n}))

	var rooms := await room.list_rooms({"map": "glade"})
	check(rooms.map(func(listed: Dictionary) -> Array: return [listed.name, listed.hub, listed.labels]), [["friday", hub, {"map": "glade"}]])
	check(await room.join("nowhere", true), ERR_DOES_NOT_EXIST)
	room.labels = {"map": "glade"}
	room.direct = true
	check(await room.join(), OK)
	check(room.get_room_name(), "friday")

	me = preload("res://hero.tscn").instantiate()
	me.get_node("Label").text = role
	check(spawner.spawn(me), OK)
	await until("all are there", func() -> bool: return heroes.size() == 3)
	if not hub:
		await until("the paths are direct", func() -> bool: return room.get_member(_id_of(other)).direct)
	for scene: Callable in [_walk, _talk, _fight, _share, _carry, _travel, _die]:
		await _meet(scene.get_method())
		await scene.call()
	await _meet("end")
	room.leave()
	check(room.is_joined(), false)
	return true


func _meet(word: String) -> void:
	check(cue.send({"word": word}, WarrenEvent.Audience.OTHERS), OK)
	await until("%s is ready for %s" % [other, word], func() -> bool:
		return cues.any(func(heard: Array) -> bool: return heard[0].word == word))


func _id_of(player: String) -> int:
	return room.get_members().filter(func(member: WarrenMember) -> bool: return member.name == player)[0].id


func _on_spawned(node: Node) -> void:
	if node is Hero:
		heroes[node.get_node("Label").text] = node


func _on_despawned(node: Node) -> void:
	if node is Hero:
		last_health[node.get_node("Label").text] = node.health
		heroes.erase(node.get_node("Label").text)


func _on_zone_entered(zone: int) -> void:
	if zone == 0:
		crate = preload("res://crate.tscn").instantiate()
		crate.position = Vector3(1, 2, 3)
		add_child(crate)
		check(spawner.place(0, crate), OK)


# Samples are in steps of 1/64, so any other place has been drawn between two.
func _walk() -> void:
	check(crate.position, Vector3(1, 2, 3))
	me.goal = Vector2(60, 0)
	me.rotation = PI / 2
	for player: String in [other, "gus"]:
		var hero := heroes[player]
		await until(player + " has arrived", func() -> bool: return hero.position == Vector2(60, 0) and is_equal_approx(hero.rotation, PI / 2))
		check(hero.trail.any(func(at: Vector2) -> bool: return fmod(at.x * 64, 1) != 0))
		check(hero.trail.all(func(at: Vector2) -> bool: return at.y == 0))
		check([hero.entity.is_mine(), hero.entity.get_owner_id()], [false, _id_of(player)])
		check(hero.entity.get_value_at(hero.entity.get_drawn_at()).position, Vector2(60, 0))


func _talk() -> void:
	var parcels := record(room.get_node("Parcel").received)
	check(room.get_node("Parcel").send_to([_id_of("gus")] as Array[int], sample), OK)
	await until("Gus has sent his own", func() -> bool: return not parcels.is_empty())
	check(parcels, [[sample, _id_of("gus")]])
	for player: String in [other, "gus"]:
		check((await double.ask(_id_of(player), {"n": 21})).value, {"n": 42})
	var refusal := await double.ask_master({"n": -1})
	check([refusal.error, refusal.message.contains("too small")], [ERR_UNAUTHORIZED, true])


# An answer finds the state that its sender had by then.
func _fight() -> void:
	var foe := heroes[other]
	check(foe.entity.command(&"Hit", {"damage": 7}), OK)
	check((await foe.entity.ask(&"Double")).value, {"n": 93})
	check(foe.entity.get_value().health, 93)
	await until("the wound shows", func() -> bool: return foe.health == 93 and foe.scars == [7])


func _share() -> void:
	var changes := record(jars.changed)
	for turn in 3:
		check(await jars.change(4, func(jar: Dictionary) -> bool:
			jar.n += 1
			return true), OK)
	var refuse := func(_jar: Dictionary) -> bool: return false
	check(await room.create_commit().put(jars, 5, {"n": 1}).change(jars, 4, refuse).apply(), ERR_SKIP)
	await until("all six count", func() -> bool: return jars.get_value(4).n == 6)
	check(jars.get_all(), {4: {"n": 6}})
	check(changes[-1].slice(0, 2), [4, {"n": 6}])


func _carry() -> void:
	var entity := WarrenEntity.of(crate)
	if role == "ada":
		check(await entity.hold(), OK)
		await until("the crate is Ada's", entity.is_mine)
		crate.position = Vector3(9, 9, 9)
		check(entity.teleport(), OK)
		await _meet("held")
		await _meet("tried")
		crate.visible = false # just before it changes hands
		check(entity.release(), OK)
	else:
		await _meet("held")
		check(await entity.hold(), ERR_ALREADY_IN_USE)
		await _meet("tried")
	await until("the master has the crate as Ada left it", func() -> bool:
		return entity.get_owner_id() == room.get_master_id() and crate.position == Vector3(9, 9, 9) and not crate.visible)


func _travel() -> void:
	if role == "ada":
		check(room.invite(_id_of("bo")), OK)
	await until("there is a party", func() -> bool: return room.get_party() == [_id_of("ada"), _id_of("bo")])
	if role == "ada":
		check(room.start_encounter(), OK)
	await until("the two are alone", func() -> bool: return room.get_zone() != 0 and heroes.size() == 2 and not is_instance_valid(crate))
	await _meet("alone")
	check(room.enter(0), OK)
	await until("all are together", func() -> bool: return room.get_zone() == 0 and heroes.size() == 3)
	check([heroes[role], crate.position], [me, Vector3(9, 9, 9)])


func _die() -> void:
	me.health = 0
	me.queue_free()
	await until("the other has gone with its last values", func() -> bool: return last_health.get(other) == 0)
