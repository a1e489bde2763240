package gateway

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/currimae/currimae/dicomio/dimse"
	"github.com/currimae/currimae/serve/spool"
)

// The outcomes of an attempt at delivery.
const (
	delivered = "delivered"
	retried   = "retried"
	parked    = "parked"
)

// deliverAll serves one destination, one delivery at a time, as some archives take only one association.
func (g *Gateway) deliverAll(ctx context.Context, destination string) {
	for retries, outage := newBackOff(), newBackOff(); ; {
		delivery, ok := g.spool.NextDelivery(ctx, destination)
		if !ok {
			return
		}
		failure := g.deliver(ctx, delivery, destination)
		if failure == nil {
			if outage.Reset(); delivery.Retried {
				retries.Reset()
			}
			continue
		}
		delivery.Retry(retries.NextBackOff())
		// New results wait too only if the destination seems down. Results that have failed before are no sign of that.
		seemsDown := !delivery.Retried && !errors.Is(failure, dimse.ErrFailed)
		if seemsDown && !g.pause(outage.NextBackOff()) {
			return
		}
	}
}

// deliver ends the delivery, or returns the failure after which the caller must retry it.
func (g *Gateway) deliver(ctx context.Context, delivery spool.Delivery, destination string) (passing error) {
	log := g.options.Log.With("item", delivery.ID, "destination", destination)
	objects, failure := delivery.Objects()
	if failure == nil {
		failure = g.senders[destination].Send(ctx, objects...)
	}
	var outcome string
	var err error
	switch {
	case failure == nil:
		outcome, err = delivered, delivery.Done()
		log.Info(outcome, "ms", time.Since(delivery.ID.Time()).Milliseconds())
	case ctx.Err() != nil:
		return failure // for the next start
	case isFinal(failure) || time.Since(delivery.Since) >= g.config.RetryFor:
		outcome, err = parked, delivery.Park(failure.Error())
		log.Error("parked results that could not be delivered", "error", failure)
	default:
		outcome, passing = retried, failure
		log.Warn("delivery failed, and will be tried again", "error", failure)
	}
	if err != nil {
		log.Error("cannot update the spool", "error", err)
	}
	g.counters.deliveries.WithLabelValues(destination, outcome).Inc()
	return passing
}

func isFinal(failure error) bool {
	return errors.Is(failure, dimse.ErrRefused) || errors.Is(failure, spool.ErrDamaged) || errors.Is(failure, fs.ErrNotExist)
}
