extends Story
# A player of the coop workload, or one who only watches. A frame is all that the room does in one, the nodes' setters included.

const Walker := preload("res://walker.gd")

var dice := 0
var warm := 0.0
var seconds := 0.0


class TimedRoom extends WarrenRoom:
	var view := Rect2()
	var frames: Array[int] = []
	var draws: Array[int] = []

	func _frame() -> void:
		var began := Time.get_ticks_usec()
		if view.has_area():
			set_view(view)
		super()
		frames.append(Time.get_ticks_usec() - began)

	# With nothing to write, this is the reading alone.
	func _on_frame() -> void:
		var began := Time.get_ticks_usec()
		super()
		draws.append(Time.get_ticks_usec() - began)


func tell() -> bool:
	seed(dice)
	var room := TimedRoom.new()
	var spawner := WarrenSpawner.new()
	spawner.scenes = [preload("res://player.tscn"), preload("res://monster.tscn")]
	room.add_child(spawner)
	add_child(room)
	room.url = url
	room.game = "bench"
	room.hub = true
	check(await room.join("coop"), OK)
	var walkers: Array[Walker] = []
	for i in 101 if role == "player" else 0:
		walkers.append(spawner.scenes[mini(i, 1)].instantiate())
		walkers[i].monster = i > 0
		walkers[i].set_off()
		check(spawner.spawn(walkers[i]), OK)
	print("JOINED")
	await until("all are there", func() -> bool: return spawner.get_child_count() == 505)

	await _play(room, walkers, warm)
	room.frames.clear()
	room.draws.clear()
	await _play(room, walkers, seconds)
	_report("FRAME", spawner.get_child_count(), room.frames)
	_report("DRAW", spawner.get_child_count(), room.draws)
	await _play(room, walkers, 2)
	return true


func _play(room: TimedRoom, walkers: Array[Walker], length: float) -> void:
	var end := room.get_time() + length
	while room.is_joined() and room.get_time() < end:
		await get_tree().process_frame
		for walker in walkers:
			walker.step(get_process_delta_time())
		if walkers:
			room.view = Rect2(walkers[0].position - Vector2(32, 18), Vector2(64, 36))


func _report(what: String, entities: int, times: Array[int]) -> void:
	times.sort()
	var total: float = times.reduce(func(sum: int, time: int) -> int: return sum + time)
	print("%s %d %d %f" % [what, entities, times[times.size() >> 1], total / times.size()])
