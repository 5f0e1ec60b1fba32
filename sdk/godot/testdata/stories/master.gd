extends Story
# Serves the arena until it has run two zones and both have ended.

var key := ""


func tell() -> bool:
	var master := WarrenMaster.new()
	master.scene = preload("res://arena.tscn")
	master.url = url
	master.key = key
	add_child(master)
	var zones := record(master.zone_begun)
	check(master.serve(), OK)
	await until("two rooms are open", func() -> bool: return zones.size() == 2)
	await until("both have ended", func() -> bool: return master.get_child_count() == 0)
	var ends := record(master.stopped)
	await master.stop()
	check(ends, [[OK, ""]])
	return true
