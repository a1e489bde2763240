package main

import (
	"github.com/spf13/cobra"

	"github.com/currimae/currimae/serve/batch"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/memory"
)

func scoreCommand() *cobra.Command {
	var job batch.Job
	var source string
	command := &cobra.Command{
		Use:   "score --bundle BUNDLE --out FILE.csv PATH...",
		Short: "Score files and folders into a CSV file",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			job.Engine.Bundles = []engine.Source{{Dir: source}}
			job.Paths, job.Stdout, job.Progress = paths, command.OutOrStdout(), command.ErrOrStderr()
			memory.LimitHeap(job.Engine.Memory)
			return batch.Run(command.Context(), job)
		},
	}
	flags := command.Flags()
	flags.StringVar(&source, "bundle", "", "the bundle's folder")
	flags.StringArrayVar(&job.Engine.Models, "model", nil, "model to score with; repeats (default the bundle's default)")
	flags.StringVar(&job.Out, "out", "-", "CSV file to write, or - for standard output")
	addEngineFlags(flags, &job.Engine, batch.DefaultMemory)
	cobra.CheckErr(command.MarkFlagRequired("bundle"))
	return command
}
