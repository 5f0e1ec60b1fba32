extends Story
# A game of @rpc, MultiplayerSpawner and MultiplayerSynchronizer. The host, a client and playPeer of ../../peer_test.go take part.

const GO_PEER := 77
const COUNT := 200

var code := ""
var peer := WarrenMultiplayerPeer.new()
var pawns := Node.new()
var counted: Array[int] = []
var hurried: Array[int] = []
var parcel := PackedByteArray()
var finished := false


func tell() -> bool:
	pawns.name = "Pawns"
	add_child(pawns)
	var spawner := MultiplayerSpawner.new()
	spawner.name = "Spawner"
	spawner.spawn_path = ^"../Pawns"
	spawner.add_spawnable_scene("res://pawn.tscn")
	add_child(spawner)
	var api := multiplayer as SceneMultiplayer
	api.peer_packet.connect(func(from: int, bytes: PackedByteArray) -> void: api.send_bytes(bytes + role.to_utf8_buffer(), from))
	set_up(peer.room)
	if role == "host":
		await _host()
	else:
		await _visit()
	return true


func _host() -> void:
	var left := record(multiplayer.peer_disconnected)
	check(peer.create_server(url), OK)
	multiplayer.multiplayer_peer = peer
	check([multiplayer.is_server(), multiplayer.get_unique_id()], [true, 1])
	_add_pawn(1)
	multiplayer.peer_connected.connect(_add_pawn)
	await peer.room.joined
	print("CODE ", peer.room.get_room_name())
	await _play()
	await until("Go has left", func() -> bool: return left == [[GO_PEER]])
	pawns.get_node(str(GO_PEER)).queue_free()
	await until("the client has finished", func() -> bool: return finished)
	peer.close()


func _visit() -> void:
	var failures := record(multiplayer.connection_failed)
	check(peer.create_client(url, "nowhere"), OK)
	multiplayer.multiplayer_peer = peer
	await until("a wrong code has failed", func() -> bool: return failures.size() == 1)
	check(peer.room.get_error_message().contains("nowhere"))

	var ends := record(multiplayer.server_disconnected)
	multiplayer.multiplayer_peer = null
	check(peer.create_client(url, code.to_lower()), OK)
	multiplayer.multiplayer_peer = peer
	await multiplayer.connected_to_server
	await _play()
	await until("Go's pawn has gone", func() -> bool: return pawns.get_child_count() == 2)
	_finish.rpc_id(1)
	await until("the host has left", func() -> bool: return ends.size() == 1)


func _add_pawn(id: int) -> void:
	var pawn := preload("res://pawn.tscn").instantiate()
	pawn.name = str(id)
	pawns.add_child(pawn)


func _play() -> void:
	await until("all three have pawns", func() -> bool: return pawns.get_child_count() == 3 and multiplayer.get_peers().size() == 2)
	var other: int = Array(multiplayer.get_peers()).filter(func(id: int) -> bool: return id != GO_PEER)[0]
	var mine := pawns.get_node(str(multiplayer.get_unique_id()))
	var theirs := pawns.get_node(str(other))
	mine.position = Vector2(3, 4)
	mine.ballast = _noise(1250)
	await until("the other's pawn is in step", func() -> bool: return theirs.position == Vector2(3, 4) and theirs.ballast == _noise(1250))
	mine.title = "ready"
	await until("the other is ready", func() -> bool: return theirs.title == "ready")

	_take.rpc_id(other, _noise(100_000))
	for n in COUNT:
		_count.rpc_id(other, n)
		_hurry.rpc_id(other, n)
		if n == COUNT / 2.0:
			print("HALFWAY")
		await frames(1)
	await until("all has been counted", func() -> bool: return counted.size() >= COUNT)
	check(counted, range(COUNT))
	check(parcel == _noise(100_000))
	var sorted := hurried.duplicate()
	sorted.sort()
	check(hurried, sorted)
	check(hurried.size() > 0)
	print("COUNTED")


static func _noise(size: int) -> PackedByteArray:
	return PackedByteArray(range(size).map(func(n: int) -> int: return n % 251))


@rpc("any_peer", "reliable")
func _count(n: int) -> void:
	counted.append(n)


@rpc("any_peer", "unreliable_ordered")
func _hurry(n: int) -> void:
	hurried.append(n)


@rpc("any_peer", "reliable")
func _take(bytes: PackedByteArray) -> void:
	parcel = bytes


@rpc("any_peer", "reliable")
func _finish() -> void:
	finished = true
