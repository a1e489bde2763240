package gateway

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/dicomio/dimse"
	"github.com/currimae/currimae/dicomio/results"
	"github.com/currimae/currimae/serve/spool"
)

// Receipt is the answer to a sender. The UIDs are empty where they could not be read.
type Receipt struct {
	SOPClass, SOPInstance string
	Status                dimse.Status
}

// offer is an instance as a protocol hands it over.
type offer struct {
	protocol, calledAE string
	// study is the only Study Instance UID that is taken, unless it is empty.
	study string
	file  io.Reader
}

// headerBytes nearly always reach past the UIDs.
const headerBytes = 64 << 10

var errOtherStudy = errors.New("the instance is not of the study that the URL names")

// Store takes one part of a STOW-RS request.
func (g *Gateway) Store(ctx context.Context, log *slog.Logger, study string, file io.Reader) Receipt {
	return g.receive(ctx, log, offer{"stow-rs", g.config.AETitle, study, file})
}

// ServeDICOM answers C-ECHO and C-STORE until ctx ends and the instances in transit have come, or drain has passed.
func (g *Gateway) ServeDICOM(ctx context.Context, listener net.Listener, drain time.Duration) error {
	return dimse.Server{
		AETitles: g.routes.titles(g.config.AETitle), Log: g.options.Log, DrainTimeout: drain,
		Handle: func(ctx context.Context, instance dimse.Instance) dimse.Status {
			return g.receive(ctx, g.options.Log, offer{"c-store", instance.CalledAE, "", instance.File}).Status
		},
	}.Serve(ctx, listener)
}

// receive succeeds only for an instance that is safe on the disk, or needs no answer.
func (g *Gateway) receive(ctx context.Context, log *slog.Logger, offered offer) (receipt Receipt) {
	log = log.With("protocol", offered.protocol)
	outcome := "stored"
	defer func() { g.counters.received.WithLabelValues(offered.protocol, outcome).Inc() }()
	refuse := func(err error) Receipt {
		var cause string
		receipt.Status, outcome, cause = refusal(err)
		log.Warn("refused an instance", "outcome", outcome, "cause", cause)
		return receipt
	}
	file := http.MaxBytesReader(nil, io.NopCloser(offered.file), g.options.MaxInstance)
	start, err := io.ReadAll(io.LimitReader(file, headerBytes))
	header, unreadable := results.ReadSource(start)
	if unreadable == nil { // a STOW-RS sender must learn which instance was refused (PS3.18 I.1)
		receipt.SOPClass, receipt.SOPInstance = header.SOPClassUID, header.SOPInstanceUID
	}
	if err != nil {
		return refuse(err)
	}
	arrival, err := g.spool.Receive(io.MultiReader(bytes.NewReader(start), file))
	if err != nil {
		return refuse(err)
	}
	defer arrival.Close()
	var ignored string
	admit := func(_ []byte, source *results.Source) error {
		receipt.SOPClass, receipt.SOPInstance, ignored = source.SOPClassUID, source.SOPInstanceUID, g.ignored(source)
		switch {
		case offered.study != "" && offered.study != source.StudyUID:
			return errOtherStudy
		case ignored != "":
			return nil
		}
		return g.checkShares(offered.calledAE, source.Modality)
	}
	// The start of the file is enough to tell that it must be answered, and only the whole to tell that it need not be.
	if unreadable == nil && header.Ignored() == "" {
		err = admit(start, header)
	} else {
		err = g.arrivals.read(ctx, arrival.Path(), arrival.Size, admit)
	}
	if err == nil && ignored == "" {
		err = arrival.Keep(offered.calledAE)
	}
	switch {
	case err != nil:
		return refuse(err)
	case ignored != "":
		outcome = ignored
		log.Info("ignored an object", "outcome", outcome, "bytes", arrival.Size)
	default:
		log.Info("received", "item", arrival.ID, "bytes", arrival.Size)
	}
	return receipt
}

// checkShares keeps a destination that is down from filling the spool, for the sake of routes that do without it.
func (g *Gateway) checkShares(calledAE, modality string) error {
	for _, name := range g.recipients(calledAE, g.routes.find(calledAE, modality)) {
		if g.routes.allNeed(name) {
			continue
		}
		if err := g.spool.CheckShare(name); err != nil {
			return err
		}
	}
	return nil
}

// ignored is why an object gets no result at all, or empty.
func (g *Gateway) ignored(source *results.Source) string {
	if reason := source.Ignored(); reason != results.SecondaryCapture || !g.config.ScoreCaptures || source.CheckUIDs() != nil {
		return reason
	}
	return ""
}

// refusal gives the status for the sender, a word for the metrics, and a cause that is fit for the log.
func refusal(err error) (status dimse.Status, outcome, cause string) {
	if fault, isFault := errors.AsType[*dicomio.Error](err); isFault {
		return dimse.CannotUnderstand, "unreadable", "it is no DICOM object with the UIDs that a result needs: " + string(fault.Code)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return dimse.TooLarge, "too_large", "it is over --max-body"
	}
	switch {
	case errors.Is(err, spool.ErrFull):
		return dimse.OutOfResources, "full", err.Error()
	case errors.Is(err, errOtherStudy):
		return dimse.ProcessingFailure, "other_study", err.Error()
	}
	_, ofAFile := errors.AsType[*fs.PathError](err)
	if _, ofARename := errors.AsType[*os.LinkError](err); ofAFile || ofARename {
		return dimse.OutOfResources, "failed", err.Error()
	}
	return dimse.ProcessingFailure, "failed", "it did not arrive whole"
}
