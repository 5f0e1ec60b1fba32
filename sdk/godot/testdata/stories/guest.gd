extends Story
# Plays with ../tess.mjs, who copies its hero.

const Hero := preload("res://hero.gd")


func tell() -> bool:
	var room := WarrenRoom.new()
	var spawner := WarrenSpawner.new()
	spawner.scenes = [preload("res://hero.tscn")]
	room.add_child(spawner)
	add_child(room)
	set_up(room)
	check(await room.join("friday"), OK)
	var me: Hero = preload("res://hero.tscn").instantiate()
	check(spawner.spawn(me), OK)
	await until("there is a copy", func() -> bool: return spawner.get_child_count() == 2)
	me.goal = Vector2(20, 0)
	me.scars = [3, 4]
	me.get_node("Label").text = "é"
	var copy: Hero = spawner.get_child(1)
	await until("it has followed", func() -> bool: return copy.position == Vector2(20, 1))
	check([copy.health, copy.scars, copy.get_node("Label").text], [100, [3, 4], "é"])
	return true
