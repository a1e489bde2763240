package jpeghuffman

import "encoding/binary"

// pairBits keeps a pairTable within the processor's first cache.
const pairBits = 12

// pairTable gives, for the next pairBits bits, the one or two differences that they hold in full.
type pairTable struct {
	lengths, counts [1 << pairBits]uint8
	values          [1 << pairBits][2]uint16
	// Where the bits hold a code and its value's sign, the first difference is its spans bits plus its offset.
	spans   [1 << pairBits]uint8
	offsets [1 << pairBits]uint16
	code    *table
}

func newPairTable(code *table) *pairTable {
	p := &pairTable{code: code}
	for pattern := range p.values {
		window := uint64(pattern) << (64 - pairBits)
		if _, codeLength := code.symbol(window); codeLength < pairBits {
			value, length := code.difference(window)
			p.spans[pattern], p.offsets[pattern] = uint8(length), uint16(value)-uint16(window>>(64-length))
		}
		for ; p.counts[pattern] < 2; p.counts[pattern]++ {
			value, length := code.difference(window << p.lengths[pattern])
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
		plain := bits.plain[:min(end>>3, len(bits.plain))]
		short, position := p.short(plain, bits.position, dst[done:])
		long, position := p.long(plain, position, dst[done+short:])
		if done, bits.position = done+short+long, position; short+long == 0 {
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

// long decodes some differences of any size, two from each window. In a noisy image most are too long for short.
func (p *pairTable) long(plain []byte, position int, dst []uint16) (done, end int) {
	const most = 64
	for dst = dst[:min(len(dst), most)]; done+2 <= len(dst) && position>>3+8 <= len(plain); done += 2 {
		at := position >> 3
		first := binary.BigEndian.Uint64(plain[at:at+8:at+8]) << (position & 7)
		firstSpan := int(p.spans[first>>(64-pairBits)])
		second := first << (firstSpan & 63)
		secondSpan := int(p.spans[second>>(64-pairBits)])
		if firstSpan == 0 || secondSpan == 0 {
			break
		}
		dst[done] = uint16(first>>(-firstSpan&63)) + p.offsets[first>>(64-pairBits)]
		dst[done+1] = uint16(second>>(-secondSpan&63)) + p.offsets[second>>(64-pairBits)]
		position += firstSpan + secondSpan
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
