package link

import (
	"cmp"
	"encoding/binary"
	"time"

	"github.com/warren/warren/internal/core/proto/bits"
	"github.com/warren/warren/internal/core/proto/wire"
)

// A packet is a header, the cargo if there is any, and then chunks from the next whole byte on.
// With both, the header has the chunks' length, so that the cargo can be put aside unread. A chunk begins with 16 bits: its kind, a stream and a length.
const (
	chunkSegment = iota // a segment's number in 16 bits, then its bytes
	chunkLoose          // an unreliable message
	chunkCredit         // how much of a stream has been read, as a varint
	chunkBrief          // see brief.go

	chunkHeader   = 2
	maxChunk      = 1<<11 - 1
	segmentHeader = chunkHeader + 2
	stampUnit     = 100 * time.Microsecond
)

// Next appends the next packet that is due to buf, or returns nil.
func (l *Link) Next(now time.Duration, buf []byte) []byte {
	l.expire(now)
	if now >= l.repeatAt() {
		l.repeat(now)
	}
	l.pace.refill(now)
	if now < l.sendAt() {
		return nil
	}
	stalled := l.stalled(now)
	p := sentPacket{at: now, state: inFlight}
	seq := l.flight.next
	// The last number that may be used goes on an empty packet, again and
	// again: a duplicate still draws an ack.
	empty, repeated := seq-l.flight.acked >= maxUnacked, seq-l.flight.acked > maxUnacked
	if repeated {
		seq--
		l.flight.packets.At(l.flight.packets.Len() - 1).repeated = true
	}
	p.prompt = l.prompt || stalled || now-l.heard >= quietAfter || l.pace.inFlight > l.pace.window/2
	l.pause = 0
	p.cargo = !empty && l.cargo.Pending()

	h := header{seq: seq, prompt: p.prompt, ack: l.arrivals.report(now), stamp: uint64(now / stampUnit), cargo: p.cargo}
	if n := l.flight.packets.Len(); n > 0 && l.flight.packets.At(n-1).told == h.ack.top && h.ack.held >= 8*noEighths {
		h.ack.held = heldUnknown // the last packet has told it, and it would not fit a short ack
	}
	h.short, p.told = h.ack.short(l.flight.told) && !empty, h.ack.top
	if h.stamped = l.options.Stamps && (seq <= earlyStamps || now-l.stampedAt >= stampEvery); h.stamped {
		l.stampedAt = now
	}
	w := &l.w
	w.Reset()
	h.write(w)
	room, load := 8*wire.MaxPacket-w.Len(), &l.load
	if p.cargo {
		load.Reset()
		l.cargo.Pack(load, seq, room-maxLengthBits)
		room -= maxLengthBits + load.Len()
	}
	l.chunks = l.chunks[:0]
	if !empty {
		l.chunks = l.appendChunks(now, l.chunks, room/8, &p)
	}
	if p.cargo {
		if w.Bool(len(l.chunks) > 0); len(l.chunks) > 0 {
			w.Golomb(uint64(len(l.chunks)), lengthOrder)
		}
		w.Append(load)
	}

	start := len(buf)
	buf = append(append(buf, w.Data()...), l.chunks...)
	if !repeated {
		p.size = uint16(len(buf) - start)
		l.flight.add(p, l.options.PeerAckDelay)
	}
	if p.count > 0 {
		l.pace.inFlight += int(p.size)
	}
	l.pace.tokens -= float64(len(buf) - start + packetOverhead)
	l.pace.limited = l.pace.limited || l.briefs.dueAt() <= now && l.pace.tokens <= 0
	switch {
	case !l.backlog():
		l.pushed, l.prompt = false, false
	case !l.pace.open():
		l.pace.full = true
	case l.pace.tokens <= 0:
		l.pace.limited = true
	}
	l.spoke, l.ackAt, l.unacked = now, wire.Forever, 0
	l.stats.PacketsOut++
	l.stats.BytesOut += uint64(len(buf) - start)
	return buf
}

// appendChunks fills a packet up to end. Streams go in order of urgency.
func (l *Link) appendChunks(now time.Duration, buf []byte, end int, p *sentPacket) []byte {
	for s := range l.in {
		if in := &l.in[s]; in.creditDue() && end-len(buf) >= chunkHeader+binary.MaxVarintLen64 {
			var n [binary.MaxVarintLen64]byte
			size := binary.PutUvarint(n[:], in.read)
			buf = append(appendChunkHeader(buf, chunkCredit, Stream(s), size), n[:size]...)
			in.credited, p.credit = in.read, true
		}
	}
	if l.pace.tokens <= 0 && !p.cargo {
		return buf
	}
	// On a thin link, messages take no more than the rate has left, or a little.
	if l.pace.tokens <= 0 {
		end = min(end, len(buf)+minSegment)
	}
	buf = l.briefs.appendTo(now, l.appendSegments(buf, end, Control, p), end)
	// Unreliable messages and streams take turns to go first, so that neither starves.
	looseFirst := l.flight.next%2 == 0
	if looseFirst {
		buf = l.appendLoose(now, buf, end)
	}
	const sharing = uint64(streams - Events)
	for i := range sharing {
		buf = l.appendSegments(buf, end, Events+Stream((l.flight.next/2+i)%sharing), p)
	}
	if !looseFirst {
		buf = l.appendLoose(now, buf, end)
	}
	return buf
}

func (l *Link) appendSegments(buf []byte, end int, s Stream, p *sentPacket) []byte {
	for int(p.count) < len(p.segments) && l.pace.open() {
		number, data := l.nextSegment(s, end-len(buf)-segmentHeader)
		if data == nil {
			break
		}
		buf = appendChunkHeader(buf, chunkSegment, s, 2+len(data))
		buf = append(binary.BigEndian.AppendUint16(buf, uint16(number)), data...)
		p.segments[p.count] = segmentRef{s, uint16(number)}
		p.count++
	}
	return buf
}

func (l *Link) appendLoose(now time.Duration, buf []byte, end int) []byte {
	l.looseOut.expire(now)
	for l.looseOut.Len() > 0 && len(l.looseOut.At(0).data) <= end-len(buf)-chunkHeader {
		msg := l.looseOut.pop()
		buf = append(appendChunkHeader(buf, chunkLoose, 0, len(msg)), msg...)
	}
	return buf
}

func appendChunkHeader(buf []byte, kind int, s Stream, size int) []byte {
	return binary.BigEndian.AppendUint16(buf, uint16(kind<<14|int(s)<<11|size))
}

// Receive takes a packet from any path. After an error the packet counts as lost.
func (l *Link) Receive(now time.Duration, packet []byte) error {
	r := &l.r
	r.Reset(packet)
	defer r.Reset(nil)
	var h header
	h.read(r, l)
	seq, prompt, cargo, chunks := h.seq, h.prompt, h.cargo, packet[len(packet)-r.Left()/8:]
	if cargo {
		chunks = cutChunks(r, packet)
	}
	// A short ack that has been overtaken cannot be read, and has nothing new to say.
	acks := !h.short || seq > l.reported
	if r.Err() != nil || len(packet) > wire.MaxPacket || acks && h.ack.top >= l.flight.next {
		return wire.ErrMalformed
	}
	if seq == 0 || seq > l.arrivals.top+maxUnacked || l.arrivals.has(seq) {
		if prompt && seq == l.arrivals.top && !cargo && len(chunks) == 0 && acks { // its sender may have used all its numbers
			l.heard, l.ackAt = now, min(l.ackAt, now+promptAck)
			l.acknowledge(now, &h.ack)
		}
		return ErrDuplicate
	}
	if seq > l.arrivals.top { // one that was held up on the way is no sign of life
		l.heard = now
	}
	l.stats.PacketsIn++
	l.stats.BytesIn += uint64(len(packet))
	if l.reported = max(l.reported, seq); acks {
		l.acknowledge(now, &h.ack)
	}
	if h.stamped {
		l.stamp, l.stamped = Stamp{time.Duration(h.stamp) * stampUnit, now}, true
	}
	if cargo {
		if err := l.cargo.Unpack(r, seq); err != nil {
			// The cargo may have been refused for want of these very segments, which are safe to take twice.
			return cmp.Or(err, l.receiveChunks(now, chunks, false))
		}
	}
	if err := l.receiveChunks(now, chunks, true); err != nil {
		return err
	}

	l.arrivals.add(now, seq)
	if cargo || len(chunks) > 0 {
		l.ackAt = min(l.ackAt, now+l.options.AckDelay)
		if l.unacked++; l.unacked >= ackEvery && len(chunks) > 0 || l.unacked >= 4*ackEvery {
			l.ackAt = now
		}
	}
	if prompt {
		l.ackAt = min(l.ackAt, now+promptAck)
	}
	return nil
}

// cutChunks returns the chunks that follow a cargo, and ends r before them.
func cutChunks(r *bits.Reader, packet []byte) []byte {
	if !r.Bool() {
		return nil
	}
	size := r.Golomb(lengthOrder)
	if size > uint64(r.Left()/8) {
		r.Fail(wire.ErrMalformed)
		return nil
	}
	r.Limit(r.Left() - 8*int(size))
	return packet[len(packet)-int(size):]
}

func (l *Link) receiveChunks(now time.Duration, chunks []byte, loose bool) (err error) {
	for len(chunks) > 0 {
		if len(chunks) < chunkHeader {
			return wire.ErrMalformed
		}
		head := int(binary.BigEndian.Uint16(chunks))
		kind, s, size := head>>14, Stream(head>>11&7), head&maxChunk
		if s >= streams || size == 0 || size > len(chunks)-chunkHeader {
			return wire.ErrMalformed
		}
		body := chunks[chunkHeader:][:size]
		chunks = chunks[chunkHeader+size:]
		switch kind {
		case chunkSegment:
			if size <= 2 {
				return wire.ErrMalformed
			}
			// The other chunks are still taken, since one of them may be what frees memory.
			err = cmp.Or(err, l.receiveSegment(s, binary.BigEndian.Uint16(body), body[2:]))
		case chunkLoose:
			if loose && l.spare(l.looseIn.cost, size) {
				l.looseIn.push(now, append([]byte(nil), body...))
			}
		case chunkBrief:
			if loose && l.options.Brief != nil {
				l.options.Brief(now, body)
			}
		case chunkCredit:
			read, n := binary.Uvarint(body)
			if n <= 0 || read > l.out[s].queued {
				return wire.ErrMalformed
			}
			l.out[s].read = max(l.out[s].read, read)
		}
	}
	return err
}
