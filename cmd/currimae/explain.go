package main

import (
	"github.com/spf13/cobra"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/training/explain"
)

func explainCommand() *cobra.Command {
	var job explain.Job
	command := &cobra.Command{
		Use:   "explain --run RUN [PATH...]",
		Short: "Draw Grad-CAM, t-SNE, texture maps, and a hip's region and mask",
		Long: "Draw Grad-CAM, t-SNE, texture maps, and a hip's region and mask.\n" +
			"PATH is an image or a folder. Without one, explain takes some of the run's validation images.",
		RunE: func(command *cobra.Command, paths []string) error {
			job.Paths, job.Results, job.Progress = paths, command.OutOrStdout(), command.ErrOrStderr()
			return explain.Run(command.Context(), job)
		},
	}
	flags := command.Flags()
	flags.StringVar(&job.Run, "run", "", "the `folder` of a finished run")
	flags.StringVar(&job.Model, "model", bundle.DefaultAlias, "the model of the run's bundle")
	flags.StringSliceVar(&job.Show, "show", nil, "`kinds` among gradcam, tsne, texture and region (default all that apply)")
	flags.StringArrayVar(&job.Classes, "class", nil, "`name` of a class for Grad-CAM; repeats (default each image's highest score)")
	flags.StringVar(&job.Boxes, "boxes", "", "ChestX-ray14's BBox_List_2017.csv `file`, to measure Grad-CAM against")
	flags.StringVar(&job.Data, "data", "", "labelled images for t-SNE (default the run's validation images)")
	flags.IntVar(&job.Points, "points", explain.DefaultPoints, "most images in t-SNE")
	flags.Uint64Var(&job.Seed, "seed", 0, "seed of the masks and of t-SNE's sample")
	flags.StringVar(&job.Out, "out", "", "`folder` for the pictures, in which nothing is replaced (default RUN/explain)")
	cobra.CheckErr(command.MarkFlagRequired("run"))
	return command
}
