package main

import (
	"github.com/spf13/cobra"

	"github.com/currimae/currimae/training/demo"
	"github.com/currimae/currimae/training/phantom"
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
	command.AddCommand(pelvisesCommand())
	return command
}

func pelvisesCommand() *cobra.Command {
	var out string
	var patients int
	command := &cobra.Command{
		Use:   "pelvises --out DIR",
		Short: "Draw pelvis phantoms with landmarks and grades, to try the hip recipes on",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return phantom.WriteCHECK(out, patients) },
	}
	command.Flags().StringVar(&out, "out", "", "new `folder` to write, in the CHECK layout")
	command.Flags().IntVar(&patients, "patients", 500, "how many pelvises to draw")
	cobra.CheckErr(command.MarkFlagRequired("out"))
	return command
}
