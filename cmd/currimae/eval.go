package main

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/currimae/currimae/serve/batch"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/memory"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/evaluate"
)

func evalCommand() *cobra.Command {
	var job evaluate.Job
	var source string
	command := &cobra.Command{
		Use:   "eval --bundle BUNDLE --data D --out DIR [--scores FILE...]",
		Short: "Measure every model on labelled images, into metrics.json and report.html",
		RunE: func(command *cobra.Command, moreScores []string) error {
			if len(moreScores) > 0 && len(job.Scores) == 0 {
				return fmt.Errorf("unexpected argument %q: files of scores follow --scores", moreScores[0])
			}
			job.Engine.Bundles, job.Scores = []engine.Source{{Dir: source}}, append(job.Scores, moreScores...)
			job.Results, job.Progress = command.OutOrStdout(), command.ErrOrStderr()
			job.Engine.LimitProcess()
			return evaluate.Run(command.Context(), job)
		},
	}
	flags := command.Flags()
	flags.StringVar(&source, "bundle", "", "the bundle's `folder`, such as RUN/bundle")
	flags.StringVar(&job.Data, "data", "", "`path` of a data set as downloaded, a folder of class folders, or a label file")
	flags.StringVar((*string)(&job.Split), "split", string(dataset.Test), "test, val, or all for every image as a test")
	flags.StringVar(&job.Out, "out", "", "`folder` for the results")
	addModelFlag(flags, &job.Engine, "evaluate", "all")
	flags.StringArrayVar(&job.Scores, "scores", nil, "`files` that score wrote, to use instead of scoring the images")
	flags.BoolVar(&job.LeaveOutSeen, "leave-out-seen", false, "leave out the images that the bundle was made with, instead of stopping")
	flags.Var(&job.Tune, "tune", "with --split val, store thresholds in the bundle: youden, sensitivity=0.9, or reset")
	flags.IntVar(&job.Resamples, "resamples", evaluate.DefaultResamples, "size of the bootstrap")
	flags.Uint64Var(&job.Seed, "seed", 0, "seed of the bootstrap")
	addEngineFlags(flags, &job.Engine, batch.DefaultMemory)
	job.Engine.SecondCopy, flags.Lookup("second-copy").DefValue = evaluate.DefaultSecondCopy, strconv.Itoa(evaluate.DefaultSecondCopy/memory.MiB)
	for _, name := range []string{"bundle", "data", "out"} {
		cobra.CheckErr(command.MarkFlagRequired(name))
	}
	return command
}
