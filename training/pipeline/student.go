package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/currimae/currimae/export"
	"github.com/currimae/currimae/training/cache"
	"github.com/currimae/currimae/training/distil"
	"github.com/currimae/currimae/training/trainer"
)

const withoutUnlabeled = "--set student.unlabeled=0 distils on the training images alone"

// openUnlabeled maps the pretraining images that are in no split of the labelled data, if a student is to see them.
func (t *training) openUnlabeled(store *cache.Cache, trained []cache.File, held heldOut) (*cache.Set, error) {
	if r := t.record.Recipe; !r.HasStudent() || r.Student.Unlabeled == 0 || t.dir.HasNetwork(export.Student) {
		return nil, nil
	}
	digests, err := t.dir.PretrainingDigests()
	if err != nil {
		return nil, fmt.Errorf("the student needs the list of the pretraining images: %w; %s", err, withoutUnlabeled)
	}
	if digests = without(digests, trained, held.validation, held.test); len(digests) == 0 {
		return nil, nil
	}
	if t.plan.View.Landmarks { // the run's list lacks the landmarks, by which the cache knows a hip
		return nil, errors.New("a student cannot see unlabelled hips: " + withoutUnlabeled)
	}
	slog.Info("chose the student's unlabelled images", "images", len(digests))
	set, err := store.Open(t.plan.View, digests, nil)
	if errors.Is(err, cache.ErrDamaged) {
		err = fmt.Errorf("the cache lacks the pretraining images, which the student sees: the run's pretrain command adds them again, and %s", withoutUnlabeled)
	}
	return set, err
}

// without leaves out the digests that some file has.
func without(digests []string, files ...[]cache.File) []string {
	known := map[string]bool{}
	for _, file := range slices.Concat(files...) {
		known[file.Digest] = true
	}
	return slices.DeleteFunc(digests, func(digest string) bool { return known[digest] })
}

func (t *training) distil(ctx context.Context, resume trainer.Resume) (trainer.Checkpoint, error) {
	job := distil.Job{Settings: t.record.Recipe.Student, Finetuning: t.job(), Read: t.dir.Network}
	if t.images.unlabeled != nil {
		job.More = t.images.unlabeled
	}
	teacher, err := job.Choose(ctx, t.record.Recipe.Networks())
	if err != nil {
		return trainer.Checkpoint{}, err
	}
	slog.Info("distilling", "teacher", teacher.Name, "members", strings.Join(teacher.Members, " "), "start", teacher.Start)
	return job.Run(ctx, teacher, resume)
}
