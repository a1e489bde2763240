package dimse

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/suyashkumar/dicom/pkg/uid"

	"github.com/currimae/currimae/dicomio/pacstest"
)

func TestAnswer(t *testing.T) {
	const baseline, lossless, near, video = "1.2.840.10008.1.2.4.50", "1.2.840.10008.1.2.4.70", "1.2.840.10008.1.2.4.81", "1.2.840.10008.1.2.4.100"
	for want, syntaxes := range map[string][]string{
		lossless:                   {video, lossless, uid.ExplicitVRLittleEndian},
		uid.ImplicitVRLittleEndian: {baseline, near, uid.ImplicitVRLittleEndian, lossless},
		near:                       {video, near, baseline},
	} {
		reply := answer(presentation{class: radiography, syntaxes: syntaxes})
		require.Equal(t, presentation{class: radiography, result: accepted, syntaxes: []string{want}}, reply)
	}
	require.EqualValues(t, noSyntax, answer(presentation{class: radiography, syntaxes: []string{video}}).result)
	for class, want := range map[string]byte{verification: accepted, "1.3.12.2.1107.5.9.1": accepted, dicomRoot + "5.1.4.1.1.88.33": accepted,
		dicomRoot + "5.1.4.38.1": accepted, dicomRoot + "1.20.1": noClass, dicomRoot + "5.1.4.1.2.2.1": noClass,
		dicomRoot + "5.1.4.31": noClass, dicomRoot + "5.1.4.1.1.200.4": noClass, "": noClass} {
		require.Equal(t, want, answer(presentation{class: class, syntaxes: []string{lossless}}).result, class)
	}
}

func TestStatusesReachTheSenderOfAnUnreadInstance(t *testing.T) {
	statuses, seen := make(chan Status, 1), make(chan Instance, 1)
	server := start(t, Server{Handle: func(_ context.Context, instance Instance) Status {
		instance.File = nil
		seen <- instance
		return <-statuses
	}})
	file := pacstest.Radiograph(t, 400, 1)
	association, err := server.Dial(t.Context(), radiography)
	require.NoError(t, err)
	for status, want := range map[Status]string{Success: "stored", 0xb007: "stored", Duplicate: "stored", OutOfResources: "later", 0xa7ff: "later",
		ProcessingFailure: "later", 0x0124: "later", ClassMismatch: "never", CannotUnderstand: "never", ClassUnsupported: "never"} {
		statuses <- status
		err := association.Store(t.Context(), file)
		require.Equal(t, want == "stored", err == nil, status)
		require.Equal(t, want == "never", errors.Is(err, ErrRefused), status)
		require.Equal(t, Instance{"SCORER", pacstest.CallerAE, radiography, object(t, file).SOPInstance, nil}, <-seen)
	}
	require.NoError(t, association.Echo(t.Context()))
	require.NoError(t, association.Release(t.Context()))
}

func TestLimits(t *testing.T) {
	var log bytes.Buffer
	server := start(t, Server{MaxAssociations: 1, MaxInstanceBytes: 10_000, Log: slog.New(slog.NewTextHandler(&log, nil))})
	association, err := server.Dial(t.Context(), radiography)
	require.NoError(t, err)
	_, err = server.Dial(t.Context())
	require.Equal(t, rejectBusy, err)
	require.ErrorIs(t, association.Store(t.Context(), pacstest.Radiograph(t, 100, 1)), ErrRefused)
	require.NoError(t, association.Store(t.Context(), pacstest.Radiograph(t, 8, 1)))
	require.NoError(t, association.Release(t.Context()))
	require.NoError(t, server.Send(t.Context(), pacstest.Radiograph(t, 8, 2)))
	require.Len(t, server.take(), 2)

	server.CalledAE = "PLANTED"
	_, err = server.Dial(t.Context())
	require.Equal(t, rejectCalled, err)
	server.stop()
	require.NoError(t, server.wait())
	require.Regexp(t, "(?s)too many associations.*too large.*called AE title", log.String())
	require.NotRegexp(t, `PLANTED|2\.25\.\d|10008`, log.String())
}

// watch makes a server tell when its handler starts, and how the handler's reading ends.
func watch(t *testing.T, server Server) (r *running, started chan struct{}, ended chan error) {
	started, ended = make(chan struct{}, 1), make(chan error, 1)
	server.Handle = func(_ context.Context, instance Instance) Status {
		started <- struct{}{}
		_, err := io.ReadAll(instance.File)
		ended <- err
		return Success
	}
	return start(t, server), started, ended
}

func TestABrokenInstanceHasNoCleanEnd(t *testing.T) {
	for name, breakOff := range map[string]func(*link) error{
		"close":         func(l *link) error { return l.conn.Close() },
		"abort":         func(l *link) error { return l.write(pduAbort, make([]byte, 4)) },
		"release":       func(l *link) error { return l.write(pduRelease, make([]byte, 4)) },
		"a command":     func(l *link) error { return l.send(3, commandFlag, storeCommand()) },
		"other context": func(l *link) error { return l.send(5, dataFlag, []byte("rest")) },
		"overlong":      func(l *link) error { return l.write(pduData, []byte{0, 0, 0, 9, 3, lastFlag, 0, 0}) },
	} {
		server, started, ended := watch(t, Server{})
		l := beginStore(t, server.Destination)
		<-started
		require.NoError(t, breakOff(l), name)
		require.Error(t, <-ended, name)
		_, _, err := l.readCommand()
		require.Error(t, err, name)
	}
}

func TestSlowPeersAreDropped(t *testing.T) {
	const brief, never = 30 * time.Millisecond, time.Hour
	listener := tls.NewListener(listen(t), &tls.Config{})
	silent, err := net.Dial("tcp", startOn(t, Server{SetupTimeout: brief}, listener).Address)
	require.NoError(t, err)
	defer silent.Close()
	_, err = io.ReadAll(silent)
	require.NoError(t, err)

	idle, err := start(t, Server{IdleTimeout: brief}).Dial(t.Context())
	require.NoError(t, err)
	defer idle.link.conn.Close()
	_, _, err = idle.link.readControl()
	require.Equal(t, errAborted, err)

	// Under load the command itself may be late, so only the association's end is certain.
	dripping := beginStore(t, start(t, Server{InstanceTimeout: brief, StallTimeout: never}).Destination)
	go func() {
		for err := error(nil); err == nil; time.Sleep(brief / 10) {
			_, err = dripping.conn.Conn.Write(append([]byte{pduData, 0, 0, 0, 0, byte(len(half))}, half...))
		}
	}()
	_, _, err = dripping.readCommand()
	require.Error(t, err)
	require.NotEqual(t, errTimeout, err, "the client gave up first")

	_, _, err = beginStore(t, start(t, Server{StallTimeout: 10 * brief, InstanceTimeout: never}).Destination).readCommand()
	require.Equal(t, errAborted, err)
}

func TestDrain(t *testing.T) {
	server, started, ended := watch(t, Server{DrainTimeout: time.Hour})
	idle, err := server.Dial(t.Context())
	require.NoError(t, err)
	defer idle.link.conn.Close()
	busy := beginStore(t, server.Destination)
	<-started
	server.stop()
	_, _, err = idle.link.readControl()
	require.Contains(t, []error{errClosed, errAborted}, err)
	require.NoError(t, busy.send(3, dataFlag, []byte("rest")))
	require.NoError(t, <-ended)
	_, response, err := busy.readCommand()
	require.NoError(t, err)
	require.EqualValues(t, Success, response.number(tagStatus))
	busy.conn.Close()
	require.NoError(t, server.wait())

	server, started, ended = watch(t, Server{DrainTimeout: time.Millisecond, StallTimeout: time.Hour})
	beginStore(t, server.Destination)
	<-started
	server.stop()
	require.NoError(t, server.wait())
	require.Error(t, <-ended)
}

func TestAPanicEndsOnlyItsAssociation(t *testing.T) {
	server := start(t, Server{Handle: func(context.Context, Instance) Status { panic("in the handler") }})
	require.Error(t, server.Send(t.Context(), pacstest.Radiograph(t, 8, 1)))
	require.NoError(t, server.Send(t.Context()))
}

func TestClientGivesUpOnASilentReceiver(t *testing.T) {
	silent := destination(listen(t).Addr().String())
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(10*time.Millisecond, cancel)
	require.ErrorIs(t, silent.Send(ctx), context.Canceled)
	silent.Timeout = 10 * time.Millisecond
	require.Equal(t, errTimeout, silent.Send(t.Context()))
}

func TestOutcomePrefersAnotherTry(t *testing.T) {
	require.NoError(t, Outcome(nil, nil))
	require.Equal(t, ErrRefused, Outcome(ErrRefused, nil))
	require.Equal(t, errTimeout, Outcome(ErrRefused, errTimeout, ErrRefused))
}
