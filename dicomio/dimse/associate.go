package dimse

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/currimae/currimae/dicomio/dicomwrite"
)

const (
	implementationName = "CURRIMAE"
	applicationContext = "1.2.840.10008.3.1.1.1"
	verification       = "1.2.840.10008.1.1"
	titleBytes         = 16
	titlesStart        = 4
	// fixedBytes is the part of a request or an acceptance that precedes its items.
	fixedBytes = 68
)

// The types of item (PS3.8 9.3.2, 9.3.3 and annex D).
const (
	itemApplication    = 0x10
	itemProposal       = 0x20
	itemAnswer         = 0x21
	itemClass          = 0x30
	itemSyntax         = 0x40
	itemUser           = 0x50
	itemMaxLength      = 0x51
	itemImplementation = 0x52
	itemVersionName    = 0x55
)

// The answers to a presentation context.
const (
	accepted = 0
	noClass  = 3
	noSyntax = 4
)

// presentation is a presentation context. A proposal has no result, and an answer no class.
type presentation struct {
	id, result byte
	class      string
	syntaxes   []string
}

// associate is the body of an A-ASSOCIATE-RQ or A-ASSOCIATE-AC.
type associate struct {
	version         uint16
	called, calling string
	application     string
	contexts        []presentation
	maxLength       uint32
	// echoed is the part of a request that its acceptance repeats byte for byte (PS3.8 9.3.3).
	echoed [fixedBytes - titlesStart]byte
}

// CheckTitle reports why title cannot be an AE title (PS3.5 6.2).
func CheckTitle(title string) error {
	foreign := func(r rune) bool { return r < ' ' || r > '~' || r == '\\' }
	if title == "" || len(title) > titleBytes || strings.TrimSpace(title) != title || strings.ContainsFunc(title, foreign) {
		return errors.New("an AE title has 1 to 16 ASCII characters, no backslash, and no space at either end")
	}
	return nil
}

func appendItem[Value string | []byte](data []byte, kind byte, value Value) []byte {
	return append(binary.BigEndian.AppendUint16(append(data, kind, 0), uint16(len(value))), value...)
}

// encodeAssociate writes contexts as items of the given kind: proposals or answers.
func encodeAssociate(called, calling string, kind byte, contexts []presentation) []byte {
	data := make([]byte, fixedBytes)
	data[1] = 1 // the protocol's version
	copy(data[titlesStart:][:titleBytes], fmt.Sprintf("%-16s", called))
	copy(data[titlesStart+titleBytes:][:titleBytes], fmt.Sprintf("%-16s", calling))
	data = appendItem(data, itemApplication, applicationContext)
	for _, context := range contexts {
		item := []byte{context.id, 0, context.result, 0}
		if kind == itemProposal {
			item = appendItem(item, itemClass, context.class)
		}
		for _, syntax := range context.syntaxes {
			item = appendItem(item, itemSyntax, syntax)
		}
		data = appendItem(data, kind, item)
	}
	user := appendItem(nil, itemMaxLength, binary.BigEndian.AppendUint32(nil, maxPDU))
	user = appendItem(user, itemImplementation, dicomwrite.ImplementationClassUID)
	return appendItem(data, itemUser, appendItem(user, itemVersionName, implementationName))
}

// eachItem reports whether data is a row of whole items that visit all finds well formed.
func eachItem(data []byte, visit func(kind byte, value []byte) bool) bool {
	for len(data) >= 4 {
		end := 4 + int(binary.BigEndian.Uint16(data[2:]))
		if end > len(data) || !visit(data[0], data[4:end]) {
			return false
		}
		data = data[end:]
	}
	return len(data) == 0
}

// parseAssociate skips the optional negotiations. Left unanswered, each has the default that we need.
func parseAssociate(data []byte) (a associate, err error) {
	if len(data) < fixedBytes {
		return a, errMalformed
	}
	a.version = binary.BigEndian.Uint16(data)
	a.called, a.calling = unpadded(data[titlesStart:][:titleBytes]), unpadded(data[titlesStart+titleBytes:][:titleBytes])
	copy(a.echoed[:], data[titlesStart:])
	var seen [256]bool
	whole := eachItem(data[fixedBytes:], func(kind byte, value []byte) bool {
		switch kind {
		case itemApplication:
			a.application = unpadded(value)
		case itemProposal, itemAnswer:
			if len(value) < 4 || seen[value[0]] {
				return false
			}
			seen[value[0]] = true
			a.contexts = append(a.contexts, presentation{id: value[0], result: value[2]})
			return eachItem(value[4:], a.contexts[len(a.contexts)-1].add)
		case itemUser:
			return eachItem(value, func(kind byte, value []byte) bool {
				if kind == itemMaxLength && len(value) == 4 {
					a.maxLength = binary.BigEndian.Uint32(value)
				}
				return a.maxLength == 0 || a.maxLength >= valueHeader+2
			})
		}
		return true
	})
	if !whole {
		return a, errMalformed
	}
	return a, nil
}

func (p *presentation) add(kind byte, value []byte) bool {
	switch kind {
	case itemClass:
		p.class = unpadded(value)
	case itemSyntax:
		p.syntaxes = append(p.syntaxes, unpadded(value))
	}
	return true
}

// rejection is the result, source and reason of an A-ASSOCIATE-RJ (PS3.8 9.3.4).
type rejection struct{ result, source, reason byte }

var (
	rejectApplication = rejection{1, 1, 2}
	rejectCalling     = rejection{1, 1, 3}
	rejectCalled      = rejection{1, 1, 7}
	rejectVersion     = rejection{1, 2, 2}
	rejectBusy        = rejection{2, 3, 2}
)

func (r rejection) Error() string {
	cause, known := map[rejection]string{
		rejectApplication: "the application context is not DICOM's",
		rejectCalling:     "the calling AE title is unknown",
		rejectCalled:      "the called AE title is unknown",
		rejectVersion:     "the protocol version is not supported",
		rejectBusy:        "too many associations are open",
	}[r]
	if !known {
		cause = fmt.Sprintf("result %d, source %d, reason %d", r.result, r.source, r.reason)
	}
	return "the association was rejected: " + cause
}
