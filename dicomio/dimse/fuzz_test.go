package dimse

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/suyashkumar/dicom/pkg/uid"

	"github.com/currimae/currimae/dicomio/dataset"
)

// script is a peer that says its piece whatever it hears.
type script struct {
	net.Conn
	says  io.Reader
	heard bytes.Buffer
}

func (s *script) Read(buffer []byte) (int, error) { return s.says.Read(buffer) }
func (s *script) Write(data []byte) (int, error)  { return s.heard.Write(data) }
func (*script) Close() error                      { return nil }
func (*script) RemoteAddr() net.Addr              { return &net.TCPAddr{} }
func (*script) SetReadDeadline(time.Time) error   { return nil }
func (*script) SetWriteDeadline(time.Time) error  { return nil }

// play returns what the server answers to a stream, and the files that its handler read to a clean end.
func play(t testing.TB, stream []byte) (answers []byte, files [][]byte) {
	var log bytes.Buffer
	var kept running
	peer := &script{says: bytes.NewReader(stream)}
	server := Server{Handle: kept.keep, Log: slog.New(slog.NewTextHandler(&log, nil))}.withDefaults()
	(&session{Server: server, link: newLink(peer), places: make(chan struct{}, 1)}).run(context.Background(), context.Background())
	require.NotContains(t, log.String(), "panicked")
	return peer.heard.Bytes(), kept.take()
}

const releaseBytes = pduHeader + 4

func conversation(t testing.TB) []byte {
	peer := &script{}
	l := newLink(peer)
	l.peerMax = 64
	contexts := []presentation{{id: 1, class: verification, syntaxes: []string{uid.ImplicitVRLittleEndian}},
		{id: 3, class: radiography, syntaxes: []string{uid.ExplicitVRLittleEndian}}}
	require.NoError(t, l.write(pduRequest, encodeAssociate("SCORER", "PACS", itemProposal, contexts)))
	require.NoError(t, l.send(3, commandFlag, storeCommand()))
	require.NoError(t, l.write(pduData, half, half))
	require.NoError(t, l.send(3, dataFlag, bytes.Repeat([]byte("rest"), 20)))
	require.NoError(t, l.write(pduRelease, make([]byte, 4)))
	return peer.heard.Bytes()
}

func TestNoCutStreamGivesAFile(t *testing.T) {
	stream := conversation(t)
	for end := range len(stream) + 1 {
		_, files := play(t, stream[:end])
		if end < len(stream)-releaseBytes {
			require.Empty(t, files, end)
		} else {
			require.Equal(t, "halfhalf"+string(bytes.Repeat([]byte("rest"), 20)), string(object(t, files[0]).dataSet))
		}
	}
}

func FuzzServer(f *testing.F) {
	f.Add(conversation(f))
	f.Fuzz(func(t *testing.T, stream []byte) {
		answers, files := play(t, stream)
		for _, file := range files {
			require.True(t, dataset.HasPreamble(file))
		}
		for l := newLink(&script{says: bytes.NewReader(answers)}); len(answers) > 0; {
			_, body, err := l.readControl()
			if err != nil {
				require.Equal(t, errAborted, err, "the server wrote a broken PDU")
				break
			}
			answers = answers[pduHeader+len(body):]
		}
	})
}

func FuzzClient(f *testing.F) {
	answers, _ := play(f, conversation(f))
	f.Add(answers)
	file := read(f, sample("explicit"))[0]
	class := object(f, file).SOPClass
	f.Fuzz(func(t *testing.T, stream []byte) {
		a := &Association{link: newLink(&script{says: bytes.NewReader(stream)})}
		a.propose(verification, uid.ImplicitVRLittleEndian)
		a.propose(class, uid.ExplicitVRLittleEndian)
		err := a.negotiate(Destination{})
		if err == nil {
			err = Outcome(a.Store(t.Context(), file), a.Release(t.Context()))
		}
		if bytes.Equal(stream, answers) {
			require.NoError(t, err)
		} else if err != nil {
			require.Regexp(t, `^the [A-Za-z0-9 ,:']+$`, err.Error())
		}
	})
}
