package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/currimae/currimae/benchmarks/serving"
	"github.com/currimae/currimae/serve/engine"
)

func benchCommand() *cobra.Command {
	var job serving.Job
	var source string
	command := &cobra.Command{
		Use:   "bench --bundle BUNDLE PATH...",
		Short: "Measure the soup and the student against the ensembles: latency, throughput and memory",
		Long: "Measure the soup and the student against the ensembles: latency, throughput and memory.\n\n" +
			"A PATH is an image, a folder or a label file. For their accuracy, use eval.",
		Args: needPaths,
		RunE: func(command *cobra.Command, paths []string) error {
			job.Engine.Bundles, job.Paths, job.Results = []engine.Source{{Dir: source}}, paths, command.OutOrStdout()
			job.Engine.LimitProcess()
			return serving.Run(command.Context(), job)
		},
	}
	flags := command.Flags()
	flags.StringVar(&source, "bundle", "", "the bundle's `folder`, such as RUN/bundle")
	addModelFlag(flags, &job.Engine, "measure", "the soup, the student and every ensemble")
	flags.IntSliceVar(&job.Clients, "clients", []int{1, 8}, "numbers of clients that each wait for their answer")
	flags.Float64Var(&job.Rate, "rate", 0, "requests a second at a fixed rate (default half of each model's throughput)")
	flags.DurationVar(&job.Duration, "duration", 3*time.Second, "length of each measurement")
	flags.StringVar(&job.Out, "out", ".", "`folder` for bench.json and bench.png")
	addEngineFlags(flags, &job.Engine, engine.DefaultMemory)
	precision := flags.Lookup("precision")
	job.Engine.Precision, precision.DefValue, precision.Usage = "", "", precision.Usage+" (default each that the bundle may serve)"
	cobra.CheckErr(command.MarkFlagRequired("bundle"))
	command.AddCommand(benchTrainCommand())
	return command
}
