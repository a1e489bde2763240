package main

import (
	"github.com/spf13/cobra"

	"github.com/currimae/currimae/training/recipe"
	"github.com/currimae/currimae/training/study"
)

func studyCommand() *cobra.Command {
	var job study.Job
	var tasks []int
	var list, report bool
	command := &cobra.Command{
		Use:   "study --data D --out DIR",
		Short: "Train variants of a recipe under three seeds and compare them on the test split; run it again to resume",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			job.Streams = streams(cmd)
			opened, err := study.Open(job)
			switch {
			case err != nil:
				return err
			case list:
				return opened.List()
			case report:
				return opened.Report(cmd.Context())
			}
			return opened.Run(cmd.Context(), tasks...)
		},
	}
	flags := command.Flags()
	addRunFlags(flags, &job.Options)
	addUnlabeledFlag(flags, &job.Unlabeled)
	flags.StringVar(&job.Out, "out", "", "`folder` of the study")
	flags.StringVar(&job.Recipe, "recipe", recipe.Default, "recipe of the variants that name none: "+recipe.Names()+" or a YAML file")
	flags.StringVar(&job.Variants, "variants", study.DefaultVariants, study.Names()+" or a YAML file")
	flags.StringSliceVar(&job.Only, "only", nil, "`names` of the variants to keep (default all)")
	flags.UintSliceVar(&job.Seeds, "seeds", []uint{0, 1, 2}, "seeds of each variant")
	flags.IntSliceVar(&tasks, "task", nil, "run only the tasks with these `indices`, from 0")
	flags.BoolVar(&list, "list", false, "list the tasks, and run none")
	flags.BoolVar(&report, "report", false, "write the tables of the tasks finished so far, and run none")
	command.MarkFlagsOneRequired("out")
	command.MarkFlagsOneRequired("data", "list", "report")
	command.MarkFlagsMutuallyExclusive("task", "list", "report")
	return command
}
