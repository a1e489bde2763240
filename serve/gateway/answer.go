package gateway

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"time"

	"github.com/currimae/currimae/deploy/version"
	"github.com/currimae/currimae/dicomio/results"
	"github.com/currimae/currimae/models/accept"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/spool"
)

// pictureSide keeps a capture within spool.ResultRoom, and cheap beside the scoring.
const pictureSide = 768

const ourFault = "the scoring server failed on this image"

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
		err := g.backlog.read(ctx, instance.Path, instance.Size, func(content []byte, source *results.Source) error {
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
		// It is held through the pause, or each of the other scorers would take it, fail and pause too.
		if !g.pause(pauses.NextBackOff()) {
			return
		}
		g.spool.Postpone(instance)
	}
}

// answer turns an instance into its results. After an error it can be tried again.
func (g *Gateway) answer(ctx context.Context, instance spool.Instance, content []byte, source *results.Source) error {
	v, err := g.judge(ctx, instance, content, source)
	if err != nil {
		return err
	}
	return g.record(instance, source, v)
}

// record puts a verdict's results in the place of their instance.
func (g *Gateway) record(instance spool.Instance, source *results.Source, v verdict) error {
	v.Time, v.Model.SoftwareVersion = time.Now(), version.Program()
	report, capture, err := v.build(source)
	if err != nil { // it would fail in the same way at every try
		g.options.Log.Error("cannot write the scores", "item", instance.ID, "error", err)
		v.outcome, v.NotScored, v.Frames, v.picture = engine.CodeInternal, ourFault, nil, results.Picture{}
		report, capture, err = v.build(source)
	}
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
	if err := g.inEngine.Acquire(ctx, 1); err != nil {
		return verdict{}, err
	}
	defer g.inEngine.Release(1)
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
		v.NotScored = ourFault
	}
	return v, nil
}

func (g *Gateway) unrouted(calledAE string) verdict {
	v := verdict{outcome: "no_route", to: g.recipients(calledAE, nil)}
	v.Model.Name, v.NotScored = "none", "no model is set up for images of this modality"
	return v
}

// recipients lists where the results of an instance go. Its route is nil if none takes it.
func (g *Gateway) recipients(calledAE string, route *Route) []string {
	if route != nil {
		return route.To
	}
	if names := g.routes.destinations(calledAE); len(names) > 0 {
		return names
	}
	return g.destinations()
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

// build survives a panic, which would come again at every start while the instance is in the spool.
func (v *verdict) build(source *results.Source) (report, capture results.Object, err error) {
	defer func() {
		if recover() != nil { // the value might quote the instance
			err = fmt.Errorf("writing the results panicked: %s", debug.Stack())
		}
	}()
	return results.Build(source, v.Input, v.picture)
}
