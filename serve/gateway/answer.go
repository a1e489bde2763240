package gateway

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/currimae/currimae/dicomio/results"
	"github.com/currimae/currimae/models/accept"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/metrics"
	"github.com/currimae/currimae/serve/spool"
)

// pictureSide keeps a capture within spool.ResultRoom, and cheap beside the scoring.
const pictureSide = 768

// verdict is what the results of an instance say, and where they go.
type verdict struct {
	results.Input
	picture results.Picture
	to      []string
	// outcome is "scored", or a fixed word for why not.
	outcome string
}

func (g *Gateway) scoreAll(ctx context.Context) {
	for pauses := newBackOff(); ; {
		instance, ok := g.spool.NextInstance(ctx)
		if !ok {
			return
		}
		err := g.read(ctx, instance.Path, instance.Size, func(content []byte, source *results.Source) error {
			return g.answer(ctx, instance, content, source)
		})
		if _, statErr := os.Stat(instance.Path); err != nil && errors.Is(statErr, fs.ErrNotExist) {
			g.options.Log.Warn("an instance was deleted from the spool", "item", instance.ID)
			err = g.spool.Forget(instance)
		}
		if err == nil || ctx.Err() != nil {
			pauses.Reset()
			continue
		}
		g.options.Log.Error("cannot answer an instance yet", "item", instance.ID, "error", err)
		if g.spool.Postpone(instance); !g.pause(pauses.NextBackOff()) {
			return
		}
	}
}

// answer turns an instance into its results. After an error it can be tried again.
func (g *Gateway) answer(ctx context.Context, instance spool.Instance, content []byte, source *results.Source) error {
	v, err := g.judge(ctx, instance, content, source)
	if err != nil {
		return err
	}
	v.Time, v.Model.SoftwareVersion = time.Now(), metrics.BuildVersion()
	report, capture, err := results.Build(source, v.Input, v.picture)
	if err != nil {
		return err
	}
	identity := report.SOPInstanceUID + " " + capture.SOPInstanceUID
	if err := g.spool.Answer(instance, identity, [][]byte{report.Content, capture.Content}, v.to); err != nil {
		return err
	}
	g.counters.answered.WithLabelValues(v.Model.Name, v.outcome).Inc()
	g.options.Log.Info("answered", "item", instance.ID, "model", v.Model.Name, "version", v.Model.BundleVersion,
		"outcome", v.outcome, "frames", len(v.Frames), "ms", time.Since(instance.ID.Time()).Milliseconds())
	return nil
}

func (g *Gateway) judge(ctx context.Context, instance spool.Instance, content []byte, source *results.Source) (verdict, error) {
	route := g.routes.find(instance.CalledAE, source.Modality)
	if route == nil {
		return g.unrouted(instance.CalledAE), nil
	}
	catalog, release := g.engine.Hold()
	defer release()
	model, err := route.model(catalog)
	if err != nil {
		return verdict{}, err
	}
	request := engine.Request{
		Models: []*engine.Model{model}, AcceptAll: g.options.AcceptAll, Background: true, Picture: pictureSide, Attention: route.Attention,
	}
	outcomes, err := g.engine.ScoreFiles(ctx, request, content)
	if err != nil {
		return verdict{}, err
	}
	v := newVerdict(route, model)
	if err = outcomes[0].Err; err == nil {
		v.score(outcomes[0].Results)
		return v, nil
	}
	v.outcome, v.NotScored = engine.Explain(err)
	if declined, isDeclined := errors.AsType[*accept.Declined](err); isDeclined {
		v.outcome = "declined_" + declined.Reason
	}
	if v.outcome == engine.CodeInternal {
		// A fault of ours, such as a GPU that is out of memory, may pass.
		if time.Since(instance.ID.Time()) < g.config.RetryFor {
			return verdict{}, err
		}
		v.NotScored = "the scoring server failed on this image"
	}
	return v, nil
}

func (g *Gateway) unrouted(calledAE string) verdict {
	v := verdict{outcome: "no_route", to: g.routes.destinations(calledAE)}
	if len(v.to) == 0 {
		v.to = slices.Sorted(maps.Keys(g.senders))
	}
	v.Model.Name, v.NotScored = "none", "no model is set up for images of this modality"
	return v
}

func newVerdict(route *Route, model *engine.Model) verdict {
	return verdict{to: route.To, Input: results.Input{
		Model: results.Model{
			Name: model.Name, Members: model.Members, Precision: string(model.Precision),
			BundleVersion: model.Bundle.Version(), BundleHash: model.Bundle.Digest(),
		},
		Classes: model.Bundle.Classes, Softmax: model.Bundle.Task == bundle.MultiClass,
		Thresholds: route.thresholds(model), Codes: route.Codes, Comprehensive3D: route.Comprehensive3D,
	}}
}

func (v *verdict) score(frames []engine.Result) {
	pixels := sha256.New()
	for _, frame := range frames {
		pixels.Write(frame.InputDigest[:])
		if frame.Scores != nil {
			v.Frames = append(v.Frames, results.Frame{Index: frame.Frame, Box: frame.Box, Scores: frame.Scores})
		}
	}
	v.outcome, v.PixelHash = "scored", fmt.Sprintf("%x", pixels.Sum(nil))
	shown := frames[v.ShownFrame()]
	v.picture = results.Picture{Gray: shown.Picture, Display: shown.Size, Attention: shown.Attention}
}
