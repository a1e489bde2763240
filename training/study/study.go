// Package study trains variants of a recipe under several seeds, and compares them on the test split.
package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/gofrs/flock"

	"github.com/currimae/currimae/training/pipeline"
)

// maxTasks is above what Slurm allows an array by default.
const maxTasks = 10000

// Job says what to compare.
type Job struct {
	// Options are those of every task. Out is the study's folder, and Set applies before a variant's own settings.
	pipeline.Options
	// Variants is a built-in set or a file, and Only, if any, names those of it to keep.
	Variants string
	Only     []string
	Seeds    []uint
}

// Study is a Job's tasks: the first variant under each seed, then the second, and so on.
type Study struct {
	Job
	tasks []task
}

// Open lays out the tasks. It refuses a folder whose runs were trained under other settings.
func Open(job Job) (*Study, error) {
	variants, err := loadVariants(cmp.Or(job.Variants, DefaultVariants))
	if err != nil {
		return nil, err
	}
	for _, name := range job.Only {
		if !slices.ContainsFunc(variants, func(v variant) bool { return v.Name == name }) {
			return nil, fmt.Errorf("--only %s: there is no such variant", name)
		}
	}
	if len(job.Seeds) == 0 || len(slices.Compact(slices.Sorted(slices.Values(job.Seeds)))) < len(job.Seeds) {
		return nil, errors.New("--seeds must list at least one seed, and none twice")
	}
	if len(job.Seeds)*len(variants) > maxTasks {
		return nil, fmt.Errorf("a study has at most %d tasks", maxTasks)
	}
	s := &Study{Job: job}
	for _, v := range variants {
		if len(job.Only) > 0 && !slices.Contains(job.Only, v.Name) {
			continue
		}
		for _, seed := range job.Seeds {
			t, err := newTask(job.Options, v, uint64(seed))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", v.Name, err)
			}
			s.tasks = append(s.tasks, t)
		}
	}
	return s, nil
}

// List prints the tasks, and for each the first that has the same pretraining.
func (s *Study) List() error {
	table := tabwriter.NewWriter(s.Results, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "task\tvariant\tseed\tpretraining\tstate")
	for index, t := range s.tasks {
		pretraining, state := "none", "new"
		if first := slices.IndexFunc(s.tasks, func(other task) bool { return other.pretraining == t.pretraining }); t.pretraining != "" {
			if pretraining = "own"; first < index {
				pretraining = fmt.Sprint("task-", first)
			}
		}
		if _, err := os.Stat(t.Out); err == nil {
			state = "begun"
		}
		if found, err := t.readResult(); err != nil {
			return err
		} else if found != nil {
			state = "finished"
		}
		fmt.Fprintf(table, "%d\t%s\t%d\t%s\t%s\n", index, t.variant, *t.Seed, pretraining, state)
	}
	return table.Flush()
}

// Run takes the tasks with the given indices, or else all, to their end. It keeps the tables up to date, and prints them.
func (s *Study) Run(ctx context.Context, indices ...int) error {
	for _, index := range indices {
		if index < 0 || index >= len(s.tasks) {
			return fmt.Errorf("there is no task %d: the tasks are 0 to %d", index, len(s.tasks)-1)
		}
	}
	testData, err := testFingerprint(ctx, s.Data, s.tasks[0].recipe)
	if err != nil {
		return err
	}
	for index := range s.tasks {
		s.tasks[index].testData = testData
	}
	for index, t := range s.tasks {
		if len(indices) > 0 && !slices.Contains(indices, index) {
			continue
		}
		slog.Info("task", "index", index, "of", len(s.tasks), "variant", t.variant, "seed", *t.Seed)
		if err := t.run(ctx); err != nil {
			return fmt.Errorf("task %d (%s, seed %d): %w", index, t.variant, *t.Seed, err)
		}
		if err := s.write(ctx, io.Discard); err != nil {
			return err
		}
	}
	return s.Report(ctx)
}

// locked calls work while no other process has the lock at path. The lock ends with a process that is killed.
func locked(ctx context.Context, path, waiting string, work func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	lock := flock.New(path)
	defer lock.Close()
	free, err := lock.TryLock()
	if err == nil && !free {
		slog.Info(waiting)
		_, err = lock.TryLockContext(ctx, 200*time.Millisecond)
	}
	if err != nil {
		return err
	}
	return work()
}
