package main

import (
	"github.com/spf13/cobra"

	"github.com/currimae/currimae/serve/batch"
	"github.com/currimae/currimae/serve/engine"
)

func scoreCommand() *cobra.Command {
	var job batch.Job
	var source string
	command := &cobra.Command{
		Use:   "score --bundle BUNDLE --out FILE.csv PATH...",
		Short: "Score files and folders into a CSV file; run again, it resumes",
		Long: "Score files and folders into a CSV or JSON Lines file. Run again, it resumes.\n\n" +
			"A PATH is a file, a folder, a pattern such as 'scans/**/*.dcm', a label file, or - for a list on standard input.",
		Args: needPaths,
		RunE: func(command *cobra.Command, paths []string) error {
			job.Engine.Bundles, job.Paths = []engine.Source{{Dir: source}}, paths
			job.Stdin, job.Stdout, job.Progress = command.InOrStdin(), command.OutOrStdout(), command.ErrOrStderr()
			job.Engine.LimitProcess()
			return batch.Run(command.Context(), job)
		},
	}
	flags := command.Flags()
	flags.StringVar(&source, "bundle", "", "the bundle's `folder`, such as RUN/bundle")
	addModelFlag(flags, &job.Engine, "score with", "the bundle's default")
	flags.BoolVar(&job.AcceptAll, "accept-all", false, `turn the "not scored" checks off`)
	flags.StringVar(&job.Out, "out", "-", "`file` to write or continue, or - for standard output")
	flags.StringVar((*string)(&job.Format), "format", "", "csv or jsonl (default by the ending of --out, else csv)")
	flags.BoolVar(&job.Overwrite, "overwrite", false, "discard the earlier results in --out")
	flags.StringArrayVar(&job.Tags, "tag", nil, "DICOM `tag` to add as a column, such as PatientID or 0010,0020; repeats")
	flags.Var(&job.Shard, "shard", "score only part I of N, chosen by a hash of the path")
	addEngineFlags(flags, &job.Engine, batch.DefaultMemory)
	cobra.CheckErr(command.MarkFlagRequired("bundle"))
	return command
}
