package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/currimae/currimae/dicomio/stow"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/gateway"
	"github.com/currimae/currimae/serve/spool"
)

// patience is how long a destination may take to answer.
const patience = 15 * time.Second

func (r *report) checkServer(ctx context.Context, job Job) {
	config := job.Server
	r.need("access", config.CheckAccess(job.Address, job.DICOMAddress), "the credentials and certificates suit the addresses")
	scorer, err := engine.Open(ctx, config.Engine)
	var catalog *engine.Catalog
	if err != nil {
		r.need("bundles", err, "")
	} else {
		defer scorer.Close()
		var release func()
		catalog, release = scorer.Hold()
		defer release()
		r.need("bundles", nil, fmt.Sprintf("%d models load and run in %s", len(catalog.Models()), scorer.Config().Precision))
	}
	if !config.Gateway.Wanted() && job.DICOMAddress == "" {
		return
	}
	trial, err := gateway.NewTrial(config.Gateway, config.AcceptAll)
	if !r.need("gateway", err, "the settings are sound") {
		return
	}
	if catalog != nil {
		r.need("routes", trial.Approve(catalog), "each has a model that suits it")
	}
	r.checkSpool(config.Gateway)
	for _, name := range trial.Destinations() {
		r.checkDestination(ctx, trial, name)
	}
}

func (r *report) checkSpool(config gateway.Config) {
	disk, err := spool.Inspect(config.Spool)
	free := humanize.IBytes(uint64(disk.Free)) + " free"
	switch {
	case err == nil && disk.InMemory:
		r.note("spool", free+", but in memory: a restart of the machine loses the instances that wait")
	case err == nil && disk.Free < config.SpoolSize:
		r.note("spool", free+", which is less than --spool-size")
	default:
		r.need("spool", err, free)
	}
}

func (r *report) checkDestination(ctx context.Context, trial gateway.Trial, name string) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := trial.Try(ctx, name)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer within %v", patience)
	}
	if errors.Is(err, stow.ErrUnsure) {
		r.note("destination "+name, err.Error())
		return
	}
	r.need("destination "+name, err, "answers, and would take results")
}
