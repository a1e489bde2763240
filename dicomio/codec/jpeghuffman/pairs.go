package jpeghuffman

import "encoding/binary"

// pairBits keeps a pairTable within the processor's first cache.
const pairBits = 12

// pairTable gives, for the next pairBits bits, the one or two differences that they hold in full.
type pairTable struct {
	entries [1 << pairBits]struct {
		values        [2]uint16
		length, count uint16
	}
	code *table
}

func newPairTable(code *table) *pairTable {
	pairs := &pairTable{code: code}
	for pattern := range pairs.entries {
		entry := &pairs.entries[pattern]
		for entry.count < 2 {
			value, length := code.difference(uint64(pattern) << (64 - pairBits + entry.length))
			if length == 0 || int(entry.length)+length > pairBits {
				break
			}
			entry.values[entry.count] = uint16(value)
			entry.length, entry.count = entry.length+uint16(length), entry.count+1
		}
	}
	return pairs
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
	const lookups = 57 / pairBits
	// An entry that holds no value moves nothing, so only the next round needs to test for it.
	for before := -1; done > before && done+2*lookups <= len(dst) && position>>3+8 <= len(plain); {
		window := binary.BigEndian.Uint64(plain[position>>3:]) << (position & 7)
		before = done
		for range lookups {
			entry := &p.entries[window>>(64-pairBits)]
			window <<= entry.length & 63
			position += int(entry.length)
			*(*[2]uint16)(dst[done : done+2 : done+2]) = entry.values
			done += int(entry.count)
		}
	}
	return done, position
}
