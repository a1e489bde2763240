package dimse

import (
	"bytes"
	"os"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/suyashkumar/dicom/pkg/uid"
)

// The expected bytes are those of PS3.8 9.3.6 to 9.3.8, for the actions of its table 9-10.
const (
	releaseRequest = "\x05\x00\x00\x00\x00\x04\x00\x00\x00\x00"
	releaseReply   = "\x06\x00\x00\x00\x00\x04\x00\x00\x00\x00"
	abortStart     = "\x07\x00\x00\x00\x00\x04\x00\x00"
	userAbort      = abortStart + "\x00\x00"
	unknownPDU     = "\x16\x03\x01\x00\x00\x00"
)

// written is what write puts on a link.
func written(t *testing.T, write func(*link) error) string {
	peer := &script{}
	require.NoError(t, write(newLink(peer)))
	return peer.heard.String()
}

func commandPDU(t *testing.T, c command) string {
	return written(t, func(l *link) error { return l.send(1, commandFlag, c.encode()) })
}

func requestPDU(t *testing.T, called, class string) string {
	contexts := []presentation{{id: 1, class: class, syntaxes: []string{uid.ImplicitVRLittleEndian}}}
	return written(t, func(l *link) error {
		return l.write(pduRequest, encodeAssociate(called, "PACS", itemProposal, contexts))
	})
}

func TestHowTheServerEndsAnAssociation(t *testing.T) {
	request := requestPDU(t, "  SCORER\x00", verification)
	acceptance, _ := play(t, []byte(request))
	assert.Equal(t, request[10:74], string(acceptance[10:74]), "the titles come back as they were sent")
	for said, want := range map[string]string{
		releaseRequest:                 releaseReply,
		userAbort:                      "",
		unknownPDU:                     abortStart + "\x02\x01",
		request:                        abortStart + "\x02\x02",
		"\x04\x00\x00\x00\x00\x01\x00": abortStart + "\x02\x06",
		commandPDU(t, command{}):       userAbort,
	} {
		answers, _ := play(t, []byte(request+said))
		assert.Equal(t, want, string(answers[len(acceptance):]), "%q", said)
	}
	answers, _ := play(t, []byte(unknownPDU))
	assert.Equal(t, userAbort, string(answers))
}

func TestAnUnknownOperationFailsAlone(t *testing.T) {
	const find, privateQuery = 0x0020, "1.3.6.1.4.1.99999.1"
	answers, _ := play(t, []byte(requestPDU(t, "SCORER", privateQuery)+
		commandPDU(t, command{tagClass: padded(privateQuery), tagField: number(find), tagMessageID: number(7), tagDataSetType: number(1)})+
		written(t, func(l *link) error { return l.send(1, dataFlag, []byte("keys")) })+
		commandPDU(t, command{tagField: number(0x0fff), tagRespondsTo: number(7), tagDataSetType: number(noDataSet)})+
		releaseRequest))
	response := commandPDU(t, command{tagClass: padded(privateQuery), tagField: number(0x8020), tagRespondsTo: number(7),
		tagDataSetType: number(noDataSet), tagStatus: number(0x0211)})
	assert.True(t, bytes.HasSuffix(answers, []byte(response+releaseReply)), "%q", answers)
}

func associated(peer *script) *Association {
	a := &Association{link: newLink(peer)}
	a.propose(verification, uid.ImplicitVRLittleEndian)
	return a
}

func TestHowTheClientEndsAnAssociation(t *testing.T) {
	lastPDU := func(peer *script) string { return string(peer.heard.Bytes()[peer.heard.Len()-releaseBytes:]) }
	for said, want := range map[string]string{releaseRequest: releaseReply, releaseReply: abortStart + "\x02\x02", unknownPDU: abortStart + "\x02\x01"} {
		peer := &script{says: bytes.NewReader([]byte(said))}
		assert.Error(t, associated(peer).Echo(t.Context()))
		assert.Equal(t, want, lastPDU(peer), "%q", said)
	}
	silent := &script{says: iotest.ErrReader(os.ErrDeadlineExceeded)}
	assert.Equal(t, errTimeout, associated(silent).Echo(t.Context()))
	assert.Equal(t, userAbort, lastPDU(silent))

	colliding := &script{says: bytes.NewReader([]byte(releaseRequest + releaseReply))}
	assert.NoError(t, associated(colliding).Release(t.Context()))
	assert.Equal(t, releaseRequest+releaseReply, colliding.heard.String())
}

// stalling times out one byte before the end of its first write.
type stalling struct{ *script }

func (s stalling) Write(data []byte) (int, error) {
	if s.heard.Len() > 0 {
		return s.script.Write(data)
	}
	count, _ := s.script.Write(data[:len(data)-1])
	return count, os.ErrDeadlineExceeded
}

func TestNoAbortCompletesATornPDU(t *testing.T) {
	peer := stalling{&script{says: bytes.NewReader(nil)}}
	require.Equal(t, errTimeout, (&Association{link: newLink(peer)}).Release(t.Context()))
	assert.Equal(t, releaseRequest[:releaseBytes-1], peer.heard.String())
}
