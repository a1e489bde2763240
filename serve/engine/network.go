package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/onnxrt"
	"github.com/currimae/currimae/serve/scheduler"
)

// sameScore is how far batching or the number of threads may move a probe's score. It is well inside the
// 1e-4 that is promised, as real images may move further than probes.
const sameScore = 2e-5

// ErrBadScores means that a network gave something other than probabilities.
var ErrBadScores = errors.New("the model's output is not a set of probabilities")

// network is a single network's file and its sessions.
type network struct {
	scheduler.Network
	bundle   *bundle.Bundle
	file     string
	sessions []*onnxrt.Session
}

// load opens the sessions and warms them up on probe images. It keeps a batch size or a second session only
// if that gives the scores of a lone run.
func (n *network) load(ctx context.Context, plan plan) error {
	model, err := n.bundle.Read(n.file)
	if err != nil {
		return err
	}
	options := plan.runtime
	if !plan.batches {
		options.Threads = 1
	}
	first, err := n.open(model, options)
	if err != nil {
		return err
	}
	probes := probeImages(n.bundle.Preprocess.Size, plan.maxBatch)
	alone, err := n.scoreEach(ctx, first, probes)
	if err != nil {
		return err
	}
	if plan.batches {
		n.Wide, n.MaxBatch = first, 1
		// A file with a fixed batch size fails here, and is served one image at a time.
		for batch := 2; batch <= plan.maxBatch && reproduces(ctx, first, probes[:batch], alone); batch *= 2 {
			n.MaxBatch = batch
		}
		return ctx.Err()
	}
	n.Narrow = first
	if !slices.Contains(plan.copied, n) {
		return nil
	}
	wide, err := n.open(model, plan.runtime)
	if err != nil {
		return err
	}
	if !reproduces(ctx, wide, probes, alone) {
		return errors.Join(ctx.Err(), wide.Close())
	}
	n.Wide = wide
	return nil
}

func (n *network) scoreEach(ctx context.Context, session *onnxrt.Session, images [][]float32) ([]float32, error) {
	var all []float32
	for _, image := range images {
		scores, err := session.Scores(ctx, image, 1)
		if err == nil {
			err = n.check(scores)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, scores...)
	}
	return all, nil
}

func (n *network) open(model []byte, options onnxrt.Options) (*onnxrt.Session, error) {
	session, err := onnxrt.OpenBytes(model, options)
	if err == nil {
		n.sessions = append(n.sessions, session)
	}
	return session, err
}

// check refuses one image's scores unless they are probabilities, and trims their rounding errors to 0..1.
func (n *network) check(scores []float32) error {
	const rounding = 1e-2 // fp16 keeps three digits
	if len(scores) != len(n.bundle.Classes) {
		return fmt.Errorf("%w: it has %d scores for %d classes", ErrBadScores, len(scores), len(n.bundle.Classes))
	}
	var sum float64
	for class, score := range scores {
		if !(score >= -rounding && score <= 1+rounding) {
			return fmt.Errorf("%w: a score is %v", ErrBadScores, score)
		}
		scores[class] = min(max(score, 0), 1)
		sum += float64(score)
	}
	if n.bundle.Task == bundle.MultiClass && math.Abs(sum-1) > rounding {
		return fmt.Errorf("%w: the scores of a multiclass task add up to %.3f", ErrBadScores, sum)
	}
	return nil
}

func reproduces(ctx context.Context, session *onnxrt.Session, probes [][]float32, alone []float32) bool {
	scores, err := session.Scores(ctx, slices.Concat(probes...), len(probes))
	return err == nil && len(scores) <= len(alone) && slices.EqualFunc(scores, alone[:len(scores)], func(a, b float32) bool {
		return math.Abs(float64(a-b)) <= sameScore
	})
}

// probeImages are noise of unlike brightness, so that a network that scales by its whole batch shows it.
func probeImages(size, count int) [][]float32 {
	random := rand.New(rand.NewPCG(1, 1))
	probes := make([][]float32, count)
	for index := range probes {
		probes[index] = make([]float32, size*size)
		for pixel := range probes[index] {
			probes[index][pixel] = random.Float32() / float32(index+1)
		}
	}
	return probes
}
