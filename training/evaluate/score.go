package evaluate

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/currimae/currimae/dicomio/landmarks"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/scorefile"
	"github.com/currimae/currimae/training/parallel"
	"github.com/currimae/currimae/training/progress"
)

const (
	timedImages = 5
	// Every model is timed in each round. There are more than one only while timingBudget lasts.
	maxRounds    = 10
	timingBudget = 2 * time.Second
)

var severalFrames = scorefile.Fault{Code: "several_frames", Message: "a label is for one image, and this file has more"}

func (e *evaluation) load(ctx context.Context) (err error) {
	config := e.Engine
	config.Models = e.models
	if e.engine, err = engine.Open(ctx, config); err == nil && e.engine.Models()[0].Bundle.Version() != e.bundle.Version() {
		return fmt.Errorf("the bundle %s changed while it was read", config.Bundles[0].Dir)
	}
	return err
}

// scoreImages decodes each image once and runs each network once, however many ensembles hold it.
func (e *evaluation) scoreImages(ctx context.Context) error {
	if err := e.load(ctx); err != nil {
		return err
	}
	request := engine.Request{Models: e.engine.Models(), AcceptAll: true}
	files := e.files()
	bar := progress.New(e.Progress, "scoring", len(files))
	defer progress.End(bar)
	return parallel.On(ctx, e.engine.Width(), len(files), func(ctx context.Context, index int) error {
		i := files[index]
		results, err := e.engine.ScorePath(ctx, request, i.Path)
		fault := scorefile.FaultOf(err)
		if slices.ContainsFunc(results, func(result engine.Result) bool { return result.Frame > 0 }) {
			fault, results = severalFrames, nil
		}
		i.fail(fault)
		for _, result := range results {
			of := i.side(result.Hip)
			of.scores, of.declined = append(of.scores, result.Scores), scorefile.FaultOf(result.Declined).Message
		}
		_ = bar.Add(1) // scoring goes on without a terminal
		return nil
	})
}

// time measures each model alone. The models take turns in changing order, so that a drifting machine and a cold
// cache slow all alike.
func (e *evaluation) time(ctx context.Context) error {
	files, points := e.timedFiles()
	if len(files) == 0 {
		e.warn("Latency was not measured, as the images are not here.")
		return nil
	}
	var err error
	if e.engine == nil {
		err = e.load(ctx)
	}
	if err == nil {
		err = e.timeModels(ctx, files, points)
	}
	if err != nil && ctx.Err() == nil {
		e.warn("Latency was not measured: %v.", err)
	}
	return ctx.Err()
}

// timedFiles returns some images, and the landmarks of each.
func (e *evaluation) timedFiles() (files, points [][]byte) {
	images := e.scored()
	count := min(timedImages, len(images))
	for index := range count {
		path := images[index*len(images)/count].Path
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			if content, err := os.ReadFile(path); err == nil {
				pts, _ := landmarks.ReadFor(path) // the engine says so if it needs them
				files, points = append(files, content), append(points, pts)
			}
		}
	}
	return files, points
}

func (e *evaluation) timeModels(ctx context.Context, files, points [][]byte) error {
	took, start := make([][]time.Duration, len(e.models)), time.Now()
	order := rand.New(rand.NewPCG(e.Seed, 0))
	for turn := 0; turn < maxRounds*len(files) && (turn < len(files) || time.Since(start) < timingBudget); turn++ {
		for _, index := range order.Perm(len(e.models)) {
			model, sent := e.engine.Models()[index], time.Now()
			request := engine.Request{Models: []*engine.Model{model}, AcceptAll: true, Landmarks: points[turn%len(files):]}
			outcomes, err := e.engine.ScoreFiles(ctx, request, files[turn%len(files)])
			if err != nil {
				return err
			} else if outcomes[0].Err != nil {
				return outcomes[0].Err
			}
			took[index] = append(took[index], time.Since(sent))
		}
	}
	for index, times := range took {
		slices.Sort(times)
		e.report.Models[index].Latency = times[len(times)/2].Seconds() * 1000
	}
	runtime := e.engine.Config().Runtime
	e.report.Timing = fmt.Sprintf("Latency is the median of %d requests, one at a time, for decoding and inference (%s, %d threads).",
		len(took[0]), runtime.Device, runtime.Threads)
	return nil
}
