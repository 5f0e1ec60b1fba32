extends Story
# Two members in one process do what stories/nodes.gd does not.

const Hero := preload("res://hero.gd")

var ada := _make_room("ada")
var bo := _make_room("bo")


func tell() -> bool:
	ada.url = url
	bo.url = url
	for part: Callable in [_knock, _hide, _ride, _pause, _come_back, _part, _queue_together]:
		await part.call()
	return true


func _make_room(player: String) -> WarrenRoom:
	var room: WarrenRoom = preload("res://glade.tscn").instantiate()
	room.player_name = player
	room.moderated = true
	room.passphrase = "open sesame"
	add_child(room)
	return room


func _spawn(room: WarrenRoom) -> Hero:
	var hero: Hero = preload("res://hero.tscn").instantiate()
	check(room.get_node("Spawner").spawn(hero), OK)
	return hero


func _knock() -> void:
	check(await ada.join(), OK)
	ada.knocked.connect(func(knock: int, _player: String, token: PackedByteArray) -> void:
		check(ada.admit(knock) if token == PackedByteArray([7]) else ada.refuse(knock, "wrong token"), OK))
	check(await bo.join(ada.get_room_name(), true), ERR_UNAUTHORIZED)
	check(bo.get_error_message().contains("wrong token"))
	bo.token = [7]
	check(await bo.join(ada.get_room_name(), true), OK)
	check([bo.get_moderator_id(), bo.get_master_id(), bo.is_online()], [ada.get_my_id(), ada.get_my_id(), true])
	check(bo.get_stats().packets_in > 0)


func _hide() -> void:
	var secret: Hero = preload("res://hero.tscn").instantiate()
	check(ada.get_node("Spawner").spawn_for([] as Array[int], secret), OK)
	var later := _spawn(ada)
	await until("Bo sees the later one", func() -> bool: return bo.get_entity(later.entity.id) != null)
	check(bo.get_entity(secret.entity.id), null)
	check([secret.entity.show_all(), later.entity.show_only([])], [OK, OK])
	await until("Bo sees only the secret", func() -> bool: return bo.get_entity(secret.entity.id) and not bo.get_entity(later.entity.id))
	secret.queue_free()
	later.queue_free()


func _ride() -> void:
	var horse := _spawn(ada)
	var rider := _spawn(bo)
	rider.set_physics_process(false)
	await until("Bo sees the horse", func() -> bool: return bo.get_entity(horse.entity.id) != null)
	check(rider.entity.follow(bo.get_entity(horse.entity.id), Vector2(0, 5)), OK)
	horse.goal = Vector2(20, 0)
	await until("both see the rider carried", func() -> bool:
		var seen := ada.get_entity(rider.entity.id)
		return seen and seen.get_parent().position == Vector2(20, 5) and rider.position == Vector2(20, 5))
	print("EXPECT the position of a hero was set while it follows")
	rider.position.x += 9
	await frames(2)
	check(rider.entity.follow(null), OK)
	print("EXPECT Spawner.spawned was first connected after entities had been announced")
	record(bo.get_node("Spawner").spawned)
	await frames(2)


func _pause() -> void:
	var hero := _spawn(ada)
	var cues := record(bo.get_node("Cue").received)
	get_tree().paused = true
	hero.goal = Vector2(20, 0)
	check(ada.get_node("Cue").send({"word": "paused"}), OK)
	await until("the event has come", func() -> bool: return cues.size() == 1)
	check(hero.position, Vector2.ZERO)
	get_tree().paused = false


func _come_back() -> void:
	var hero := _spawn(bo)
	var id := hero.entity.id
	hero.health = 42
	await until("Ada sees the wound", func() -> bool: return ada.get_entity(id) and ada.get_entity(id).get_parent().health == 42)
	var ends := record(bo.closed)
	var again := _make_room("bo")
	again.url = url
	check(await again.rejoin(bo.get_room_name(), bo.get_ticket()), OK)
	check([again.get_entity(id).is_mine(), again.get_entity(id).get_parent().health], [true, 42])
	await until("the seat's first room is over", func() -> bool: return ends.size() == 1 and bo.get_node("Spawner").get_child_count() == 0)
	bo = again


func _part() -> void:
	var changes := record(ada.member_changed)
	check(ada.move([bo.get_my_id()], 3), OK)
	await until("Bo has been moved", func() -> bool: return bo.get_zone() == 3 and changes and changes[-1][0].zone == 3)
	var ends := record(bo.closed)
	var left := record(ada.member_left)
	check(ada.ban(bo.get_my_id(), 60, "too loud"), OK)
	await until("Bo is out", func() -> bool: return ends and left)
	check([ends[0][0], ends[0][1].contains("too loud"), left[0][0].name], [ERR_UNAUTHORIZED, true, "bo"])


func _queue_together() -> void:
	for room: WarrenRoom in [ada, bo]:
		room.passphrase = ""
		room.labels = {"mode": "duo"}
		room.group = "the secret of ada and bo"
		room.group_size = 2
	ada.join()
	await frames(10)
	check(ada.is_joined(), false)
	check(await bo.join(), OK)
	await until("Ada is in Bo's room", func() -> bool: return ada.is_joined() and ada.get_room_name() == bo.get_room_name())
