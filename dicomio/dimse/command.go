package dimse

import (
	"encoding/binary"
	"io"
	"maps"
	"slices"
	"strings"
)

// The elements of group 0000 (PS3.7 E.1).
const (
	tagGroupLength = 0x0000
	tagClass       = 0x0002
	tagField       = 0x0100
	tagMessageID   = 0x0110
	tagRespondsTo  = 0x0120
	tagPriority    = 0x0700
	tagDataSetType = 0x0800
	tagStatus      = 0x0900
	tagInstance    = 0x1000
)

const (
	fieldStore    = 0x0001
	fieldEcho     = 0x0030
	fieldCancel   = 0x0fff
	fieldResponse = 0x8000
	noDataSet     = 0x0101
	maxCommand    = 64 << 10
	maxUID        = 64
)

// command holds the values of a command set by their element numbers.
type command map[uint16][]byte

func number(value uint16) []byte { return binary.LittleEndian.AppendUint16(nil, value) }

func padded(uid string) []byte { return []byte(uid + "\x00"[:len(uid)%2]) }

func unpadded(text []byte) string { return strings.Trim(string(text), " \x00") }

// number returns -1 for an element that is absent or of the wrong length.
func (c command) number(element uint16) int {
	if len(c[element]) != 2 {
		return -1
	}
	return int(binary.LittleEndian.Uint16(c[element]))
}

// appendImplicit appends an element in implicit VR little endian.
func appendImplicit(data []byte, group, element uint16, value []byte) []byte {
	data = binary.LittleEndian.AppendUint32(data, uint32(element)<<16|uint32(group))
	return append(binary.LittleEndian.AppendUint32(data, uint32(len(value))), value...)
}

func (c command) encode() []byte {
	var body []byte
	for _, element := range slices.Sorted(maps.Keys(c)) {
		body = appendImplicit(body, 0, element, c[element])
	}
	return append(appendImplicit(nil, 0, tagGroupLength, binary.LittleEndian.AppendUint32(nil, uint32(len(body)))), body...)
}

func (l *link) readCommand() (context byte, c command, err error) {
	source := &fragments{link: l, kind: commandFlag}
	data, err := io.ReadAll(io.LimitReader(source, maxCommand+1))
	if err != nil {
		return 0, nil, err
	}
	if len(data) > maxCommand {
		return 0, nil, errCommand
	}
	c = command{}
	for len(data) >= 8 {
		group, element := binary.LittleEndian.Uint16(data), binary.LittleEndian.Uint16(data[2:])
		length := binary.LittleEndian.Uint32(data[4:])
		if data = data[8:]; group != 0 || length > uint32(len(data)) {
			return 0, nil, errCommand
		}
		c[element], data = data[:length], data[length:]
	}
	if len(data) > 0 || c.number(tagField) < 0 || c.number(tagDataSetType) < 0 {
		return 0, nil, errCommand
	}
	return source.context, c, nil
}
