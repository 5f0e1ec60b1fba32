extends Story
# What a game gets wrong, and what it does from inside signals. Each message that must be printed is announced first.

const Hero := preload("res://hero.gd")

var room: WarrenRoom = preload("res://glade.tscn").instantiate()
var spawner: WarrenSpawner = room.get_node("Spawner")
var cue: WarrenEvent = room.get_node("Cue")
var jars: WarrenObjects = room.get_node("Jars")


func tell() -> bool:
	set_up(room)
	add_child(room)
	for part: Callable in [_act_too_soon, _define_badly, _send_badly, _free_at_once, _leave_in_a_signal]:
		await part.call()
	return true


func _expect(message: String) -> void:
	print("EXPECT ", message)


func _act_too_soon() -> void:
	_expect("no room has been joined")
	check(cue.send(), ERR_UNCONFIGURED)
	_expect("no room has been joined")
	check(await jars.put(0, {}), ERR_UNCONFIGURED)
	var hero: Hero = preload("res://hero.tscn").instantiate()
	_expect("no room has been joined")
	check(spawner.spawn(hero), ERR_UNCONFIGURED)
	check([WarrenEntity.of(hero).is_mine(), await WarrenEntity.of(hero).hold(), room.get_members()], [false, ERR_DOES_NOT_EXIST, []])
	hero.free()


func _define_badly() -> void:
	var good := cue.fields
	var problems: Dictionary[String, String] = {
		"Transform3D": "Cue.x: a Transform3D cannot be sent",
		"strnig": "Cue.x: \"strnig\" is not a type",
		"{\"a\": ": "Cue.x: its JSON is wrong",
		"": "Cue.x: it has no type",
		"int,mx=3": "Cue.x: the tag \"mx\" is unknown",
		"int,min=5,max=3": "Cue.x",
	}
	for field in problems:
		cue.fields = {"x": field}
		check(cue._get_configuration_warnings()[0].contains(problems[field]))
		_expect(problems[field])
		check(await room.join(), ERR_INVALID_DECLARATION)
		_expect(problems[field])
		check([room.get_definitions(), room.get_error_message().contains(problems[field])], ["", true])
	cue.fields = good
	var saved: Dictionary = JSON.parse_string(room.get_definitions())
	check([saved.game, saved.events[0].name, room.get_error_message()], ["glade", "Cue", ""])
	check(room.get_definitions().contains('{"name": "word", "type": "string", "maxLength": 16}'))
	check(await room.join(), OK)


func _send_badly() -> void:
	_expect("Cue has no field \"wrod\"")
	check(cue.send({"wrod": "hi"}), ERR_INVALID_PARAMETER)
	_expect("Cue.word cannot be 5")
	check(cue.send({"word": 5}), ERR_INVALID_PARAMETER)
	_expect("Cue.word has a length of 17, over its max of 16")
	check(cue.send({"word": "x".repeat(17)}), ERR_PARAMETER_RANGE_ERROR)
	_expect("Parcel.small = 128 does not fit")
	check(room.get_node("Parcel").send({"small": 128}), ERR_PARAMETER_RANGE_ERROR)
	_expect("must return true or false")
	check(await jars.change(0, func(jar: Dictionary) -> void: jar.n = 1), ERR_SKIP)
	_expect("index -1")
	check(jars.get_value(1 << 32), {"n": 0})
	check((await room.get_node("Double").ask_master()).error, ERR_UNAUTHORIZED)

	var hero: Hero = preload("res://hero.tscn").instantiate()
	check(spawner.spawn(hero), OK)
	_expect("is an entity already")
	check(spawner.spawn(hero), ERR_INVALID_PARAMETER)
	_expect("\"Miss\" is not among the room's events")
	check(hero.entity.command(&"Miss"), ERR_INVALID_PARAMETER)
	_expect("hero.Label:text has a length of 20") # once, and the other properties go on
	hero.get_node("Label").text = "x".repeat(20)
	hero.health = 5
	await frames(3)
	check(hero.entity.get_value().health, 5)
	hero.free()


func _free_at_once() -> void:
	var spawns := record(spawner.spawned)
	var despawns := record(spawner.despawned)
	var hero: Hero = preload("res://hero.tscn").instantiate()
	check(spawner.spawn(hero), OK)
	hero.free()
	await frames(3)
	check([spawns, spawner.get_child_count()], [[], 0])

	# A level that is freed does not take what is placed in it from the others, but a crate that is freed is gone.
	var level := Node.new()
	add_child(level)
	for index in 2:
		level.add_child(preload("res://crate.tscn").instantiate())
		check(spawner.place(index, level.get_child(index)), OK)
	await frames(3)
	level.get_child(1).queue_free()
	await frames(3)
	check([spawns.size(), despawns.size()], [2, 1])
	level.free()
	await frames(3)
	check(spawner.place(0, preload("res://crate.tscn").instantiate()), OK)
	check(spawner.place(1, preload("res://crate.tscn").instantiate()), ERR_DOES_NOT_EXIST)


func _leave_in_a_signal() -> void:
	var ends := record(room.closed)
	var questions := record(room.get_node("Double").asked)
	cue.received.connect(room.leave.unbind(2), CONNECT_ONE_SHOT)
	check(cue.send(), OK)
	check((await room.get_node("Double").ask_master()).error, ERR_CONNECTION_ERROR)
	await frames(2)
	check([ends, questions.size(), spawner.get_child_count()], [[[OK, ""]], 1, 0])

	check(await room.join(), OK)
	check(spawner.spawn(preload("res://hero.tscn").instantiate()), OK)
	cue.received.connect(func(_value: Dictionary, _from: int) -> void:
		remove_child(room) # as a change of scene does
		room.queue_free())
	check(cue.send(), OK)
	await until("the room is freed", func() -> bool: return not is_instance_valid(room))
	check(ends.size(), 2)
