extends Story
# Drives an archer under a trusted master, which offline is its own.

const Archer := preload("res://archer.gd")

var me: Archer


func tell() -> bool:
	var arena := preload("res://arena.tscn").instantiate()
	add_child(arena)
	var room: WarrenRoom = arena.room
	var spawner: WarrenSpawner = room.get_node("Spawner")
	set_up(room)
	room.guest = "the secret of the driver"
	if url == WarrenRoom.OFFLINE:
		room.offline_master = WarrenMaster.new()
		room.offline_master.scene = preload("res://arena.tscn")
		add_child(room.offline_master)
	var spawns := record(spawner.spawned)
	var despawns := record(spawner.despawned)
	check(await room.join("duel"), OK)
	await until("there is an archer to drive", func() -> bool: return spawns and WarrenEntity.of(spawns[0][0]).is_driven_here())
	me = spawns[0][0]
	var entity := WarrenEntity.of(me)
	check([entity.is_mine(), room.is_master()], [false, false])

	await until("the wall has stopped the archer", func() -> bool: return _give({"move": Vector2.RIGHT}) and me.position.x > 59.5)
	for frame in 20:
		_give({"move": Vector2.RIGHT})
		await frames(1)
	check(me.position.x <= 60)

	var ends: Array[float] = []
	spawner.despawned.connect(func(arrow: Node2D) -> void: ends.append(arrow.position.y))
	_give({"fire": true})
	await until("the shot is predicted", func() -> bool: return _give() and me.shots == 1)
	await until("the arrow has landed", func() -> bool: return _give() and 60.0 in ends)

	var corrections := record(entity.corrected)
	check((await room.get_node("Beg").ask_master()).value, {"n": 1})
	check(room.get_node("Purse").get_value(0), {"n": 1})
	check(await room.get_node("Purse").put(0, {"n": 99}), ERR_UNAUTHORIZED)
	await until("the shove has come", func() -> bool: return _give() and me.position.y == 10)
	check(corrections.any(func(correction: Array) -> bool: return correction.slice(1) == [0.0, 10.0]))
	check([me.shots, spawner.get_child_count(), spawns.size() - despawns.size()], [1, 1, 1])
	room.leave()
	return true


func _give(input: Dictionary = {}) -> bool:
	return WarrenEntity.of(me).give(input) == OK
