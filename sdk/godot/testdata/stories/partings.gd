extends Story
# The ways in which peers fail to connect, or part. Each has a SceneMultiplayer of its own.


func tell() -> bool:
	var host := _open(true)
	var left := record(host.peer_disconnected)
	await host.multiplayer_peer.room.joined

	var rival := _open(true)
	await rival.server_disconnected
	check(rival.multiplayer_peer.room.get_error_message(), "warren: room \"friday\" has a host already")

	host.refuse_new_connections = true
	await _open(false).connection_failed
	host.refuse_new_connections = false

	# What is sent before a parting comes first.
	var client := _open(false)
	await client.connected_to_server
	var packets := record(client.peer_packet)
	check(host.send_bytes([1], client.get_unique_id()), OK)
	host.multiplayer_peer.disconnect_peer(client.get_unique_id())
	await client.server_disconnected
	check([packets, left.size()], [[[1, PackedByteArray([1])]], 1])

	# A peer that is freed leaves. The host is still open when the game quits.
	client = _open(false)
	await client.connected_to_server
	await frames(1)
	client.multiplayer_peer = null
	await until("the host has heard", func() -> bool: return left.size() == 2)
	return true


func _open(hosts: bool) -> SceneMultiplayer:
	var branch := Node.new()
	add_child(branch)
	var api := SceneMultiplayer.new()
	get_tree().set_multiplayer(api, branch.get_path())
	var peer := WarrenMultiplayerPeer.new()
	check(peer.create_server(url, "friday") if hosts else peer.create_client(url, "friday"), OK)
	api.multiplayer_peer = peer
	return api
