package pipeline

import (
	"cmp"
	"fmt"
	"log/slog"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/currimae/currimae/training/run"
	"github.com/currimae/currimae/training/trainer"
)

// redrawEvery keeps frequent checkpoints from being mostly plotting.
const redrawEvery = time.Minute

// runPhase calls train for each of the named stages that is not finished, which must finish it. It sees to the
// checkpoints and the curves.
func (t *training) runPhase(phase run.Phase, names []string, train func(i int, resume trainer.Resume) error) (err error) {
	defer func() { err = cmp.Or(err, t.dir.WriteCurves(phase, names)) }()
	drawn := time.Now()
	for i, name := range names {
		stage := t.dir.Stage(phase, name)
		if stage.Finished() {
			slog.Info("finished already", "phase", phase, "model", name)
			continue
		}
		resume := trainer.Resume{Every: t.checkpointEvery, Save: func(checkpoint trainer.Checkpoint) error {
			if err := stage.SaveCheckpoint(checkpoint); err != nil || time.Since(drawn) < redrawEvery {
				return err
			}
			drawn = time.Now()
			return t.dir.WriteCurves(phase, names)
		}}
		if resume.From, err = stage.Checkpoint(); err != nil {
			return err
		}
		if resume.From != nil {
			slog.Info("resuming", "phase", phase, "model", name, "after_step", resume.From.History.Steps)
		}
		if err := train(i, resume); err != nil {
			return fmt.Errorf("%s %s: %w", phase, name, err)
		}
		history, err := stage.History()
		if err != nil {
			return err
		}
		slog.Info("finished", "phase", phase, "model", name, "loss", fmt.Sprintf("%.4f", history.Loss),
			"epoch_kept", cmp.Or(history.BestEpoch, history.Epochs),
			"seconds_per_epoch", fmt.Sprintf("%.3g", history.SecondsPerEpoch), "peak_memory", humanize.IBytes(history.PeakBytes))
	}
	return nil
}
