package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/currimae/currimae/benchmarks/training"
)

func benchTrainCommand() *cobra.Command {
	var job training.Job
	command := &cobra.Command{
		Use:   "train",
		Short: "Measure the images a second of a training step, for ViT-S/16",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			job.Results = command.OutOrStdout()
			return training.Run(command.Context(), job)
		},
	}
	flags := command.Flags()
	flags.IntVar(&job.Batch, "batch", 16, "images in a step")
	flags.IntVar(&job.Steps, "steps", 3, "steps to time, after two that are not")
	flags.StringVar(&job.Recipe, "recipe", "cxr", "the recipe whose networks are timed: a built-in name or a YAML file")
	flags.StringArrayVar(&job.Set, "set", nil, "change one setting of the recipe, as `KEY=VALUE` (repeats)")
	addTrainingDeviceFlags(flags, &job.Device, &job.Precision)
	return command
}

func addTrainingDeviceFlags(flags *pflag.FlagSet, device, precision *string) {
	flags.StringVar(device, "device", "cpu", "cpu or cuda")
	flags.StringVar(precision, "precision", "", "fp32 (the default), or bf16 for the matrix products")
}
