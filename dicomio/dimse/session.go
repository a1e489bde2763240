package dimse

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime/debug"
	"slices"

	"github.com/currimae/currimae/dicomio/dicomwrite"
)

// session is the server's side of one connection.
type session struct {
	*Server
	*link
	// places has an entry for each open association.
	places  chan struct{}
	request associate
	// contexts holds the accepted presentation contexts by their ids, and is nil until the association is accepted.
	contexts map[byte]presentation
}

// run takes new messages until serving ends, and is cut off when working does.
func (s *session) run(serving, working context.Context) {
	defer s.hangUp()
	defer context.AfterFunc(working, s.hangUp)()
	defer func() {
		if recover() != nil { // the value might quote the instance
			s.Log.Error("a DICOM association panicked", "stack", string(debug.Stack()))
		}
	}()
	// The first read does the TLS handshake, which also writes.
	s.conn.allow(s.SetupTimeout, s.SetupTimeout)
	_ = s.conn.SetWriteDeadline(s.conn.end)
	err := s.await(serving)
	if errors.Is(err, errClosed) {
		return // a probe of the port
	}
	if err == nil {
		err = s.associate(serving, working)
	}
	if !errors.Is(err, errReleased) && !errors.Is(err, errStopping) {
		s.Log.Warn("a DICOM association failed", "peer", s.conn.RemoteAddr().String(), "error", err)
	}
	switch r, rejected := errors.AsType[rejection](err); {
	case rejected:
		s.finish(pduReject, [4]byte{0, r.result, r.source, r.reason})
	case s.contexts != nil:
		s.end(err)
	case !errors.Is(err, errAborted) && !errors.Is(err, errTimeout): // before an association, an abort gives no reason
		s.finish(pduAbort, [4]byte{})
	}
}

func (s *session) hangUp() { s.conn.Close() }

// await waits for the first byte of a message, unless the server stops.
func (s *session) await(serving context.Context) error {
	keep := context.AfterFunc(serving, s.hangUp)
	_, err := s.in.Peek(1)
	if !keep() {
		return errStopping
	}
	return Scrub(err)
}

// associate returns the reason for the association's end, which is errReleased if all went well.
func (s *session) associate(serving, working context.Context) error {
	if err := s.readRequest(); err != nil {
		return err
	}
	select {
	case s.places <- struct{}{}:
		// The place is free before the peer hears of the release, and so calls again.
		defer func() { <-s.places }()
	default:
		return rejectBusy
	}
	if err := s.accept(); err != nil {
		return err
	}
	for serving.Err() == nil {
		s.conn.allow(s.IdleTimeout, s.IdleTimeout)
		if err := s.await(serving); err != nil {
			return err
		}
		s.conn.allow(s.StallTimeout, s.InstanceTimeout)
		if err := s.exchange(working); err != nil {
			return err
		}
	}
	// A sender whose last instance was in transit may still end in good order.
	s.conn.allow(lingerTime, lingerTime)
	if _, _, err := s.readCommand(); errors.Is(err, errReleased) {
		return err
	}
	return errStopping
}

func (s *session) readRequest() error {
	kind, body, err := s.readControl()
	if err != nil {
		return err
	}
	if kind != pduRequest {
		return errUnexpected
	}
	s.request, err = parseAssociate(body)
	switch {
	case err != nil:
		return err
	case s.request.version&1 == 0:
		return rejectVersion
	case s.request.application != applicationContext:
		return rejectApplication
	case len(s.AETitles) > 0 && !slices.Contains(s.AETitles, s.request.called):
		return rejectCalled
	}
	return nil
}

func (s *session) accept() error {
	s.peerMax, s.contexts = s.request.maxLength, map[byte]presentation{}
	var answers []presentation
	for _, proposal := range s.request.contexts {
		reply := answer(proposal)
		if answers = append(answers, reply); reply.result == accepted {
			s.contexts[reply.id] = reply
		}
	}
	s.request.contexts = nil
	acceptance := encodeAssociate("", "", itemAnswer, answers)
	copy(acceptance[titlesStart:], s.request.echoed[:])
	return s.write(pduAccept, acceptance)
}

// exchange answers one request.
func (s *session) exchange(ctx context.Context) error {
	id, request, err := s.readCommand()
	if err != nil {
		return err
	}
	agreed, known := s.contexts[id]
	if !known {
		return errMalformed
	}
	field, hasData := request.number(tagField), request.number(tagDataSetType) != noDataSet
	data := &fragments{link: s.link, kind: dataFlag, context: id, last: !hasData}
	var status Status
	switch {
	case field == fieldCancel && !hasData: // too late, as every request has had its answer
		return nil
	case request.number(tagMessageID) < 0, field&fieldResponse != 0, field == fieldStore && !hasData:
		return errCommand
	case field == fieldStore:
		status = s.store(ctx, agreed, request, data)
	case field != fieldEcho: // such as a query of a private class, which was taken for storage
		status = unknownOperation
	}
	if _, err := io.Copy(io.Discard, data); err != nil {
		return err
	}
	response := command{tagField: number(uint16(field) | fieldResponse), tagRespondsTo: request[tagMessageID],
		tagDataSetType: number(noDataSet), tagStatus: number(uint16(status))}
	for _, element := range []uint16{tagClass, tagInstance} {
		if uid := unpadded(request[element]); uid != "" {
			response[element] = padded(uid)
		}
	}
	s.conn.allow(s.StallTimeout, s.StallTimeout)
	return s.send(id, commandFlag, response.encode())
}

func (s *session) store(ctx context.Context, agreed presentation, request command, data io.Reader) Status {
	object := Object{SOPClass: unpadded(request[tagClass]), SOPInstance: unpadded(request[tagInstance]), Syntax: agreed.syntaxes[0]}
	if agreed.class == verification || !isStorage(object.SOPClass) {
		return ClassUnsupported
	}
	if object.SOPInstance == "" || len(object.SOPInstance) > maxUID {
		return invalidInstance
	}
	header, err := dicomwrite.FileHeader(object.SOPClass, object.SOPInstance, object.Syntax)
	if err != nil {
		return CannotUnderstand
	}
	file := &capped{source: io.MultiReader(bytes.NewReader(header), data), room: s.MaxInstanceBytes}
	status := s.Handle(ctx, Instance{s.request.called, s.request.calling, object.SOPClass, object.SOPInstance, file})
	if file.room < 0 {
		s.Log.Warn("a DICOM instance is too large", "peer", s.conn.RemoteAddr().String(), "limit", s.MaxInstanceBytes)
		return TooLarge
	}
	return status
}

// capped fails where io.LimitReader would feign an end.
type capped struct {
	source io.Reader
	room   int64
}

func (c *capped) Read(buffer []byte) (int, error) {
	if c.room < 0 {
		return 0, ErrTooLarge
	}
	count, err := c.source.Read(buffer)
	if c.room -= int64(count); c.room < 0 {
		return 0, ErrTooLarge
	}
	return count, err
}
