class_name WarrenMultiplayerPeer
extends MultiplayerPeerExtension
## Runs Godot's own multiplayer through a Warren room.
##
## It takes the place of an [ENetMultiplayerPeer]. [annotation @GDScript.@rpc], [MultiplayerSpawner] and
## [MultiplayerSynchronizer] then work across NATs with no port open, by a relay where there is no direct path, and
## through breaks in the connection. As with ENet, the host is peer 1, and the game ends when it leaves.
## [codeblock]
## var peer := WarrenMultiplayerPeer.new()
## peer.create_server("wss://play.example.com")
## multiplayer.multiplayer_peer = peer
## await peer.room.joined
## print("Your code is ", peer.room.get_room_name())
## [/codeblock]
## [codeblock]
## var peer := WarrenMultiplayerPeer.new()
## peer.create_client("wss://play.example.com", code)
## multiplayer.multiplayer_peer = peer
## [/codeblock]

# Reliable packets go in parts, numbered so that a gap is noticed. The host answers HELLO with WELCOME or BYE.
enum _Part { HELLO, WELCOME, BYE, MORE, LAST }

const _HOST_TOKEN: PackedByteArray = [1]
const _MESH_SEATS := 16
# The library clears a whole part's memory for each, so they are not much longer than most packets.
const _PART_SIZE := 8192
# With its header, a piece of an unreliable packet fits the 1,000 bytes of an unreliable event.
const _PIECE_SIZE := 980
# A packet of more pieces would seldom arrive whole, so it is sent reliably.
const _MAX_PIECES := 64
# Half of what a link may queue.
const _MAX_PACKET := 8 << 20
# Unreliable packets that may be waiting for their other pieces, on each link.
const _MAX_PARTIAL := 16

## The room underneath. Set its options, such as [member WarrenRoom.passphrase] or [member WarrenRoom.labels], before
## [method create_server] or [method create_client]. It gives the room's name, the lobby and the cause of a failure.
var room := WarrenRoom.new()
## A peer that has been out of reach for this many seconds is disconnected. Until then it catches up when it is back.
var timeout := 30.0

var _status := CONNECTION_DISCONNECTED
var _id := 0
var _target := 0
var _mode := TRANSFER_MODE_RELIABLE
var _channel := 0
var _refusing := false
var _offline_since := 0.0
var _flushing := false
var _parts := WarrenEvent.new()
var _pieces := WarrenEvent.new()
var _links: Dictionary[int, _Link] = {} # by member
var _peers: Dictionary[int, _Link] = {} # by peer ID, once they are connected
# Packets, arrivals and departures, in order. Godot is told of each only when it has taken those before it.
var _news: Array[_News] = []
var _inbox: Array[_News] = []
var _taken := 0


class _Link:
	var member: int
	var peer := 0
	var away_since := 0.0
	var parts_sent := 0
	var parts_received := 0
	var begun := PackedByteArray()
	var packets_sent := 0
	var newest: Dictionary[int, int] = {} # the last ordered packet of each channel
	var partial: Dictionary[int, Dictionary] = {}


class _News:
	var peer: int
	var data: PackedByteArray
	var channel: int
	var mode: MultiplayerPeer.TransferMode
	var arrives := false
	var departs := false


func _init() -> void:
	_parts.name = "GodotPart"
	_parts.fields = {"sort": "int,min=0,max=4", "number": "int", "channel": "uint8", "data": "PackedByteArray,max=%d" % _PART_SIZE}
	_parts.received.connect(_on_part)
	room.add_child(_parts)
	var piece := "int,min=0,max=%d" % (_MAX_PIECES - 1)
	_pieces.name = "GodotPiece"
	_pieces.unreliable = true
	_pieces.fields = {
		"packet": "int", "channel": "uint8", "ordered": "bool", "index": piece, "last": piece,
		"data": "PackedByteArray,max=%d" % _PIECE_SIZE,
	}
	_pieces.received.connect(_on_piece)
	room.add_child(_pieces)
	room.keep = 1 # so that the next game of the same name has its own settings
	room.joined.connect(_on_joined)
	room.closed.connect(_on_closed)
	room.member_changed.connect(_on_member_changed)
	room.member_left.connect(_on_member_left)


## Hosts a game in the room of this name. With no name the room has a short code, which [method WarrenRoom.get_room_name]
## gives after [signal WarrenRoom.joined]. The host may play at once; if the room cannot be had,
## [signal MultiplayerAPI.server_disconnected] follows. With over 15 clients the room is a hub.
func create_server(url: String, room_name: String = "", max_clients: int = 15) -> Error:
	if _status != CONNECTION_DISCONNECTED:
		return ERR_ALREADY_IN_USE
	room.seats = max_clients + 1
	room.hub = room.hub or room.seats > _MESH_SEATS
	if room_name.is_empty() and not room.labels.is_empty():
		room_name = Crypto.new().generate_random_bytes(8).hex_encode() # or it would join another host's room
	return _begin(url, room_name, 1)


## Joins a host's room by its name or code, or with neither any that has [member WarrenRoom.labels].
## [signal MultiplayerAPI.connected_to_server] or [signal MultiplayerAPI.connection_failed] follows.
func create_client(url: String, room_name: String = "") -> Error:
	return _begin(url, room_name, generate_unique_id()) if _status == CONNECTION_DISCONNECTED else ERR_ALREADY_IN_USE


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and is_instance_valid(room):
		for node: Node in [room, _parts, _pieces]:
			node.set_block_signals(true) # a RefCounted that is being freed cannot be called
		room.leave()
		room.free()


func _begin(url: String, room_name: String, id: int) -> Error:
	_id = id
	room.url = url
	room.token = _HOST_TOKEN if id == 1 else PackedByteArray()
	var error := room._start(room_name, id != 1, "")
	if not error:
		_status = CONNECTION_CONNECTED if id == 1 else CONNECTION_CONNECTING
		_offline_since = 0.0
	return error


func _poll() -> void:
	room._frame()
	_keep_time()
	_inbox = _inbox.slice(_taken)
	_taken = 0
	while not _news.is_empty() and (_inbox.is_empty() or not _news[0].departs):
		var news: _News = _news.pop_front()
		if news.arrives:
			_status = CONNECTION_CONNECTED
			peer_connected.emit(news.peer)
		elif not news.departs:
			_inbox.append(news)
		elif news.peer == 1:
			if _id != 1 and _status == CONNECTION_CONNECTED:
				peer_disconnected.emit(1)
			_close()
		else:
			peer_disconnected.emit(news.peer)


func _keep_time() -> void:
	var now := Time.get_ticks_msec() / 1000.0
	for link: _Link in _links.values():
		if link.away_since and now - link.away_since > timeout:
			_drop(link)
	if _id == 1 or not room.is_joined():
		return
	# A client is cut off while it has no host, or reaches neither the server nor the host.
	var host: WarrenMember = room.get_member(_peers[1].member) if 1 in _peers and not room.is_online() else null
	if 1 in _peers and (not host or host.direct):
		_offline_since = now
	elif now - _offline_since > timeout:
		_fail("the host does not answer")


func _close() -> void:
	for link: _Link in _links.values():
		_send_part(link, _Part.BYE)
	_status = CONNECTION_DISCONNECTED
	room.leave()
	_links.clear()
	_peers.clear()
	_news.clear()
	_inbox.clear()
	_taken = 0


func _disconnect_peer(peer: int, force: bool) -> void:
	if peer in _peers:
		_drop(_peers[peer], not force or peer == 1)


func _put_packet_script(packet: PackedByteArray) -> Error:
	if packet.size() > _MAX_PACKET:
		return ERR_OUT_OF_MEMORY
	if _channel < 0 or _channel > 255:
		return ERR_INVALID_PARAMETER
	if _status != CONNECTION_CONNECTED:
		return ERR_UNCONFIGURED
	if _target > 0 and _target in _peers:
		_send(_peers[_target], packet)
	elif _target <= 0:
		for link: _Link in _peers.values():
			if link.peer != -_target:
				_send(link, packet)
	if not _flushing:
		_flushing = true
		_flush.call_deferred()
	return OK


# Events leave with an update, and the next poll is a frame away.
func _flush() -> void:
	_flushing = false
	room._frame()


func _send(link: _Link, packet: PackedByteArray) -> void:
	var size := maxi(packet.size(), 1)
	if _mode == TRANSFER_MODE_RELIABLE or size > _MAX_PIECES * _PIECE_SIZE:
		for at in range(0, size, _PART_SIZE):
			var sort := _Part.MORE if at + _PART_SIZE < size else _Part.LAST
			if _send_part(link, sort, packet.slice(at, at + _PART_SIZE)) != OK:
				_drop(link)
				return
		return
	link.packets_sent += 1
	var piece := {"packet": link.packets_sent, "channel": _channel, "ordered": _mode == TRANSFER_MODE_UNRELIABLE_ORDERED}
	piece.last = ceili(float(size) / _PIECE_SIZE) - 1
	for index: int in piece.last + 1:
		piece.index = index
		piece.data = packet.slice(index * _PIECE_SIZE, (index + 1) * _PIECE_SIZE)
		_pieces.send_to([link.member], piece)


func _send_part(link: _Link, sort: _Part, data: PackedByteArray = PackedByteArray()) -> Error:
	link.parts_sent += 1
	return _parts.send_to([link.member], {"sort": sort, "number": link.parts_sent, "channel": _channel & 255, "data": data})


func _on_part(part: Dictionary, from: int) -> void:
	if part.sort == _Part.HELLO and _id == 1 and from not in _links:
		_greet(from, part.data)
		return
	var link: _Link = _links.get(from)
	if not link:
		return
	link.parts_received += 1
	if part.sort == _Part.BYE or part.number != link.parts_received or link.begun.size() > _MAX_PACKET:
		_drop(link)
	elif part.sort == _Part.WELCOME and not link.peer:
		_connect(link, 1)
	elif part.sort >= _Part.MORE and link.peer:
		link.begun.append_array(part.data)
		if part.sort == _Part.LAST:
			_deliver(link, link.begun, part.channel, TRANSFER_MODE_RELIABLE)
			link.begun = PackedByteArray()


func _on_piece(piece: Dictionary, from: int) -> void:
	var link: _Link = _links.get(from)
	if not link or not link.peer or piece.index > piece.last:
		return
	var data: PackedByteArray = _assemble(link, piece) if piece.last else piece.data
	if data.is_empty() or (piece.ordered and piece.packet <= link.newest.get(piece.channel, 0)):
		return
	if piece.ordered:
		link.newest[piece.channel] = piece.packet
	_deliver(link, data, piece.channel, TRANSFER_MODE_UNRELIABLE_ORDERED if piece.ordered else TRANSFER_MODE_UNRELIABLE)


# Returns the packet if this was the last piece that it lacked.
func _assemble(link: _Link, piece: Dictionary) -> PackedByteArray:
	var have: Dictionary = link.partial.get_or_add(piece.packet, {})
	have[piece.index] = piece.data
	var data := PackedByteArray()
	if have.has_all(range(piece.last + 1)):
		link.partial.erase(piece.packet)
		for index: int in piece.last + 1:
			data.append_array(have[index])
	elif link.partial.size() > _MAX_PARTIAL:
		link.partial.erase(link.partial.keys().min())
	return data


func _deliver(link: _Link, data: PackedByteArray, channel: int, mode: TransferMode) -> void:
	var news := _add_news(link.peer)
	news.data = data
	news.channel = channel
	news.mode = mode


func _add_news(peer: int) -> _News:
	_news.append(_News.new())
	_news[-1].peer = peer
	return _news[-1]


func _open(member: int) -> _Link:
	_links[member] = _Link.new()
	_links[member].member = member
	return _links[member]


func _greet(member: int, hello: PackedByteArray) -> void:
	var link := _open(member)
	link.parts_received = 1
	var peer := hello.decode_s32(0) if hello.size() == 4 else 0
	if _refusing or peer <= 1 or peer in _peers:
		_drop(link)
	else:
		_send_part(link, _Part.WELCOME)
		_connect(link, peer)


func _connect(link: _Link, peer: int) -> void:
	link.peer = peer
	_peers[peer] = link
	_add_news(peer).arrives = true


func _drop(link: _Link, announces: bool = true) -> void:
	_send_part(link, _Part.BYE)
	_links.erase(link.member)
	_peers.erase(link.peer)
	if _id != 1:
		_fail("the host has ended the connection")
	elif link.peer and announces:
		_add_news(link.peer).departs = true
	elif link.peer:
		_news.assign(_news.filter(func(news: _News) -> bool: return news.peer != link.peer))


func _fail(why: String) -> void:
	_add_news(1).departs = true
	_offline_since = INF
	room._native.set_message("warren: " + why)


# The host is the longest-standing member who says so, unless one who is in reach says so too.
func _find_host() -> WarrenMember:
	var hosts := room.get_members().filter(func(member: WarrenMember) -> bool: return member.token == _HOST_TOKEN)
	var present := hosts.filter(func(member: WarrenMember) -> bool: return not member.away)
	return (present + hosts).pop_front()


func _on_joined() -> void:
	_offline_since = Time.get_ticks_msec() / 1000.0
	var host := _find_host()
	if _id == 1 and host.id != room.get_my_id():
		_fail("room \"%s\" has a host already" % room.get_room_name())
	elif _id == 1:
		_set_refuse_new_connections(_refusing)
	elif host:
		_send_part(_open(host.id), _Part.HELLO, PackedInt32Array([_id]).to_byte_array())
	else:
		_fail("room \"%s\" has no host" % room.get_room_name())


func _on_closed(_error: Error, _message: String) -> void:
	_links.clear()
	_peers.clear()
	if _status != CONNECTION_DISCONNECTED:
		_add_news(1).departs = true


func _on_member_changed(member: WarrenMember) -> void:
	if member.id in _links:
		_links[member.id].away_since = Time.get_ticks_msec() / 1000.0 if member.away and not member.direct else 0.0


func _on_member_left(member: WarrenMember) -> void:
	if member.id in _links:
		_drop(_links[member.id])


func _get_available_packet_count() -> int:
	return _inbox.size() - _taken


func _get_packet_script() -> PackedByteArray:
	if _taken == _inbox.size():
		return PackedByteArray()
	_taken += 1
	return _inbox[_taken - 1].data


func _get_packet_peer() -> int:
	return _inbox[_taken].peer if _taken < _inbox.size() else 0


func _get_packet_channel() -> int:
	return _inbox[_taken].channel if _taken < _inbox.size() else 0


func _get_packet_mode() -> TransferMode:
	return _inbox[_taken].mode if _taken < _inbox.size() else TRANSFER_MODE_RELIABLE


func _get_max_packet_size() -> int:
	return _MAX_PACKET


func _get_connection_status() -> ConnectionStatus:
	return _status


func _get_unique_id() -> int:
	return _id


func _is_server() -> bool:
	return _id == 1


func _is_server_relay_supported() -> bool:
	return true


func _set_target_peer(peer: int) -> void:
	_target = peer


func _set_transfer_mode(mode: TransferMode) -> void:
	_mode = mode


func _get_transfer_mode() -> TransferMode:
	return _mode


func _set_transfer_channel(channel: int) -> void:
	_channel = channel


func _get_transfer_channel() -> int:
	return _channel


func _set_refuse_new_connections(enable: bool) -> void:
	_refusing = enable
	if _id == 1 and room.is_joined() and not room.labels.is_empty():
		room.set_open(not enable) # which takes it out of the lobby


func _is_refusing_new_connections() -> bool:
	return _refusing
