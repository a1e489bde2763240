package dimse

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/currimae/currimae/dicomio"
)

const (
	// connectionsPerAssociation leaves room for those that are being set up, rejected or closed. More wait to be accepted.
	connectionsPerAssociation = 4
	acceptPause               = 100 * time.Millisecond
)

// Instance is one C-STORE request. Its text is the peer's: keep it out of logs and file names.
type Instance struct {
	CalledAE, CallingAE   string
	SOPClass, SOPInstance string
	// File streams a Part 10 file until the handler returns. It gives io.EOF only if the whole data set arrived.
	File io.Reader
}

// Server answers C-ECHO and C-STORE. A limit that is zero has the default in its comment.
type Server struct {
	// Handle stores an instance, and is called concurrently. It need not read all of the file.
	// Its context ends when the drain time is over.
	Handle func(context.Context, Instance) Status
	// AETitles lists the titles that may be called. Without any, all may.
	AETitles []string
	// Log is told of associations that fail. It may be nil.
	Log *slog.Logger

	MaxAssociations  int           // 32
	MaxInstanceBytes int64         // dicomio.MaxFileBytes, for the file with its header
	SetupTimeout     time.Duration // 30 s, for the TLS handshake and the request
	IdleTimeout      time.Duration // 5 min between messages
	StallTimeout     time.Duration // 30 s without a byte, within a message
	InstanceTimeout  time.Duration // 10 min for a whole message
	DrainTimeout     time.Duration // 30 s for instances in transit, once Serve's context ends
}

func (s Server) withDefaults() *Server {
	s.Log = cmp.Or(s.Log, slog.New(slog.DiscardHandler))
	s.MaxAssociations = cmp.Or(s.MaxAssociations, 32)
	s.MaxInstanceBytes = cmp.Or(s.MaxInstanceBytes, dicomio.MaxFileBytes)
	s.SetupTimeout = cmp.Or(s.SetupTimeout, 30*time.Second)
	s.IdleTimeout = cmp.Or(s.IdleTimeout, 5*time.Minute)
	s.StallTimeout = cmp.Or(s.StallTimeout, 30*time.Second)
	s.InstanceTimeout = cmp.Or(s.InstanceTimeout, 10*time.Minute)
	s.DrainTimeout = cmp.Or(s.DrainTimeout, 30*time.Second)
	return &s
}

// Serve accepts associations until ctx ends. It then closes the listener and the idle associations, lets instances
// in transit finish, and returns nil once no handler runs. If the listener is closed first, it drains and says so.
func (s Server) Serve(ctx context.Context, listener net.Listener) error {
	server := s.withDefaults()
	serving, stop := context.WithCancel(ctx)
	defer stop()
	context.AfterFunc(serving, func() { listener.Close() })
	working, cutOff := context.WithCancel(context.WithoutCancel(ctx))
	defer cutOff()

	var sessions sync.WaitGroup
	places := make(chan struct{}, server.MaxAssociations)
	connections := make(chan struct{}, connectionsPerAssociation*server.MaxAssociations)
	for serving.Err() == nil {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			break
		}
		if err != nil { // such as a lack of file descriptors, which passes
			server.Log.Warn("cannot accept a DICOM connection", "error", err)
			time.Sleep(acceptPause)
			continue
		}
		select {
		case connections <- struct{}{}:
			sessions.Go(func() {
				defer func() { <-connections }()
				(&session{Server: server, link: newLink(conn), places: places}).run(serving, working)
			})
		case <-serving.Done():
			conn.Close()
		}
	}
	listener.Close()
	asked := ctx.Err() != nil
	stop()
	defer time.AfterFunc(server.DrainTimeout, cutOff).Stop()
	sessions.Wait()
	if !asked {
		return net.ErrClosed
	}
	return nil
}
