package jpeghuffman

import "encoding/binary"

// pairBits keeps a pairTable within the processor's first cache.
const pairBits = 12

// pairTable gives, for the next pairBits bits, the one or two differences that they hold in full.
type pairTable struct {
	lengths, counts [1 << pairBits]uint8
	values          [1 << pairBits][2]uint16
	code            *table
}

func newPairTable(code *table) *pairTable {
	p := &pairTable{code: code}
	for pattern := range p.values {
		for ; p.counts[pattern] < 2; p.counts[pattern]++ {
			value, length := code.difference(uint64(pattern) << (64 - pairBits + p.lengths[pattern]))
			if length == 0 || int(p.lengths[pattern])+length > pairBits {
				break
			}
			p.values[pattern][p.counts[pattern]] = uint16(value)
			p.lengths[pattern] += uint8(length)
		}
	}
	return p
}

// differences decodes into dst until it is full, the position has reached end, or the data fails.
// It returns their number.
func (p *pairTable) differences(bits *bitReader, dst []uint16, end int) (done int) {
	for done < len(dst) && bits.position < end && !bits.failed() {
		count, position := p.short(bits.plain[:min(end>>3, len(bits.plain))], bits.position, dst[done:])
		if done, bits.position = done+count, position; count == 0 {
			dst[done] = uint16(bits.difference(p.code))
			done++
		}
	}
	return done
}

// short decodes until a difference is too long for the table, or plain or dst is near its end.
func (p *pairTable) short(plain []byte, position int, dst []uint16) (done, end int) {
	// An entry that holds no value moves nothing, so only the next round needs to test for it.
	for count := 1; count > 0 && done+roundSize <= len(dst) && position>>3+8 <= len(plain); done += count {
		at := position >> 3
		r := round{window: binary.BigEndian.Uint64(plain[at:at+8:at+8]) << (position & 7), position: position}
		out := (*[roundSize]uint16)(dst[done : done+roundSize : done+roundSize])
		r = p.lookUp(out, p.lookUp(out, p.lookUp(out, p.lookUp(out, r)))) // a window holds 57 bits
		position, count = r.position, r.count
	}
	return done, position
}

// round is the state of the lookups in one window, and roundSize the room for their values.
type round struct {
	window          uint64
	position, count int
}

const roundSize = 9

func (p *pairTable) lookUp(out *[roundSize]uint16, r round) round {
	pattern := r.window >> (64 - pairBits)
	*(*[2]uint16)(out[r.count&7:]) = p.values[pattern] // the mask spares a bounds check
	length := int(p.lengths[pattern])
	return round{r.window << (length & 63), r.position + length, r.count + int(p.counts[pattern])}
}
