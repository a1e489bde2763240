package main

import (
	"github.com/spf13/cobra"

	"github.com/currimae/currimae/training/demo"
	"github.com/currimae/currimae/training/pipeline"
)

func demoCommand() *cobra.Command {
	var options pipeline.Options
	command := &cobra.Command{
		Use:   "demo",
		Short: "Train briefly on drawn phantoms, serve the result, and score a DICOM and a PNG",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Streams = streams(cmd)
			return demo.Run(cmd.Context(), options)
		},
	}
	command.Flags().StringVar(&options.Data, "data", "", "`path` of labelled images to use instead of phantoms")
	command.Flags().StringVar(&options.Out, "out", "", "`folder` to keep the run in")
	command.Flags().StringArrayVar(&options.Set, "set", nil, "change one setting of the recipe, as `KEY=VALUE` (repeats)")
	return command
}
