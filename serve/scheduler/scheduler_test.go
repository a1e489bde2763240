package scheduler_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/currimae/currimae/serve/onnxrt"
	"github.com/currimae/currimae/serve/scheduler"
)

// device stands in for the runtime, so that a test decides when each run ends. A run returns its input.
type device struct {
	lock    sync.Mutex
	started []string
	batches []int
	proceed chan struct{}
}

type session struct {
	*device
	name string
}

func (s session) Run(ctx context.Context, images []float32, _ int) (onnxrt.Outputs, error) {
	s.lock.Lock()
	s.started = append(s.started, s.name)
	s.lock.Unlock()
	select {
	case <-s.proceed:
		return onnxrt.Outputs{Scores: slices.Clone(images)}, nil
	case <-ctx.Done():
		return onnxrt.Outputs{}, ctx.Err()
	}
}

func (d *device) observe(batch int) {
	d.lock.Lock()
	defer d.lock.Unlock()
	d.batches = append(d.batches, batch)
}

func (d *device) network() *scheduler.Network {
	return &scheduler.Network{Wide: session{d, "wide"}, Narrow: session{d, "narrow"}, MaxBatch: 4}
}

// waves ends all the runs in progress, again and again, and lists those that ran together.
func (d *device) waves() (waves [][]string) {
	for synctest.Wait(); len(d.started) > 0; synctest.Wait() {
		wave := d.started
		waves, d.started = append(waves, wave), nil
		for range wave {
			d.proceed <- struct{}{}
		}
	}
	return waves
}

func TestThreadsFollowTheLoad(t *testing.T) {
	wide, narrow, pair := []string{"wide"}, []string{"narrow"}, []string{"narrow", "narrow"}
	for _, test := range []struct {
		networks, load int
		want           [][]string
	}{
		{1, 1, [][]string{wide}},
		{2, 1, [][]string{pair}},
		{3, 1, [][]string{pair, wide}},
		{1, 2, [][]string{narrow}},
		{3, 2, [][]string{pair, narrow}},
	} {
		synctest.Test(t, func(t *testing.T) {
			cpu := &device{proceed: make(chan struct{})}
			go func() {
				networks := slices.Repeat([]*scheduler.Network{cpu.network()}, test.networks)
				_, err := scheduler.NewCores(2, cpu.observe).Run(t.Context(), networks, []float32{1}, test.load)
				assert.NoError(t, err)
			}()
			assert.Equal(t, test.want, cpu.waves())
		})
	}
}

func TestAMemberThatHasAWideSessionGoesLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cpu := &device{proceed: make(chan struct{})}
		go func() {
			single := &scheduler.Network{Narrow: session{cpu, "single"}}
			_, err := scheduler.NewCores(2, cpu.observe).Run(t.Context(), []*scheduler.Network{single, cpu.network(), single}, []float32{1}, 1)
			assert.NoError(t, err)
		}()
		assert.Equal(t, [][]string{{"single", "single"}, {"wide"}}, cpu.waves())
	})
}

func TestBatchesHoldOneNetworkAndOutliveACallerThatLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gpu := &device{proceed: make(chan struct{})}
		batcher, common, rare := scheduler.NewBatcher(gpu.observe), gpu.network(), gpu.network()
		submit := func(ctx context.Context, network *scheduler.Network, image float32) {
			go func() {
				runs, err := batcher.Run(ctx, []*scheduler.Network{network}, []float32{image}, 1)
				if ctx.Err() == nil && assert.NoError(t, err) {
					assert.Equal(t, []float32{image}, runs[0].Scores)
				}
			}()
			synctest.Wait()
		}
		alone, leaveAlone := context.WithCancel(t.Context())
		batched, leaveBatch := context.WithCancel(t.Context())
		submit(alone, common, -1)
		submit(batched, common, -2)
		submit(t.Context(), rare, -3)
		for image := range 6 {
			submit(t.Context(), common, float32(image))
		}
		leaveAlone() // which ends the first run
		synctest.Wait()
		leaveBatch()
		gpu.started = gpu.started[1:]
		gpu.waves()
		assert.Equal(t, []int{1, 4, 1, 2, 1}, gpu.batches)
	})
}
