package main

import (
	"github.com/spf13/cobra"

	"github.com/currimae/currimae/training/pipeline"
)

func exportCommand() *cobra.Command {
	var options pipeline.ExportOptions
	var ageFrom, ageBelow float64
	command := &cobra.Command{
		Use:   "export (--run RUN | --weights NAME=FILE... | --bundle BUNDLE) --out BUNDLE",
		Short: "Write a bundle of ONNX files from a run or from safetensors files, or change what a bundle accepts",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Streams = streams(cmd)
			if cmd.Flags().Changed("age-from") {
				options.Rules.AgeFrom = &ageFrom
			}
			if cmd.Flags().Changed("age-below") {
				options.Rules.AgeBelow = &ageBelow
			}
			return pipeline.Export(cmd.Context(), options)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Run, "run", "", "`folder` of a finished run")
	flags.StringVar(&options.Bundle, "bundle", "", "`folder` of a bundle to write again, with other checks or another default")
	flags.StringArrayVar(&options.Weights, "weights", nil, "a network trained elsewhere, as `NAME=FILE` (repeats)")
	flags.StringVar(&options.Arch, "arch", "", "architecture of the weights: vit-t16, vit-s16, vit-b16, vit-l16, resnet34 or a YAML file")
	flags.StringVar(&options.Preprocess, "preprocess", "", "how their images were prepared: imagenet, medical-mae or a YAML file")
	flags.StringVar(&options.Task, "task", "", "their task: multilabel or multiclass")
	flags.StringSliceVar(&options.Classes, "classes", nil, "their class `names`, in the order of the head's outputs")
	flags.StringArrayVar(&options.Ensembles, "ensemble", nil, "an ensemble and its members, as `NAME=A,B` (repeats)")
	flags.StringVar(&options.Data, "data", "", "`path` of labelled images, whose validation split picks GE2 and GE3")
	flags.StringVar(&options.Calibrate, "calibrate", "", "`folder` of real images to check the exported files on")
	flags.StringVar(&options.Accept, "accept", "", "`folder` of images to fit the pixel check on: images unlike them are not scored")
	flags.StringSliceVar(&options.Rules.Modalities, "modalities", nil, "the DICOM `terms` that are scored, such as CR,DX (\"\" for any)")
	flags.StringSliceVar(&options.Rules.BodyParts, "body-parts", nil, "the DICOM `terms` that are scored, such as CHEST (\"\" for any)")
	flags.StringSliceVar(&options.Rules.Views, "views", nil, "the DICOM `terms` that are scored, such as AP,PA (\"\" for any)")
	flags.Float64Var(&ageFrom, "age-from", 0, "score only patients of at least this many `years` (0 for any)")
	flags.Float64Var(&ageBelow, "age-below", 0, "score only patients under this many `years` (0 for any)")
	flags.StringVar(&options.Default, "default", "", "`name` of the default model (ge2, else the first)")
	addCacheFlag(flags, &options.Cache)
	flags.StringVar(&options.Out, "out", "", "`folder` of the bundle")
	command.MarkFlagsOneRequired("out")
	command.MarkFlagsOneRequired("run", "weights", "bundle")
	command.MarkFlagsMutuallyExclusive("run", "weights", "bundle")
	command.MarkFlagsMutuallyExclusive("bundle", "ensemble")
	command.MarkFlagsRequiredTogether("weights", "arch", "preprocess", "task", "classes")
	command.MarkFlagsMutuallyExclusive("calibrate", "data", "bundle")
	command.MarkFlagsMutuallyExclusive("calibrate", "run")
	return command
}
