package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/currimae/currimae/training/pipeline"
	"github.com/currimae/currimae/training/recipe"
)

func trainCommand() *cobra.Command {
	command := trainingCommand("train --data D --out RUN", "Pretrain, fine-tune and export to RUN/bundle; run it again to resume",
		func(cmd *cobra.Command, o pipeline.Options) error { return pipeline.Train(cmd.Context(), o) }, true)
	command.MarkFlagsOneRequired("data")
	return command
}

func pretrainCommand() *cobra.Command {
	command := trainingCommand("pretrain --data D --out RUN", "Pretrain the snapshots",
		func(cmd *cobra.Command, o pipeline.Options) error { return pipeline.Pretrain(cmd.Context(), o) }, true)
	command.MarkFlagsOneRequired("data", "unlabeled")
	return command
}

func finetuneCommand() *cobra.Command {
	var from string
	command := trainingCommand("finetune --from RUN", "Fine-tune a run's snapshots and export them; flags default to that run's",
		func(cmd *cobra.Command, o pipeline.Options) error { return pipeline.Finetune(cmd.Context(), from, o) }, false)
	command.Flags().StringVar(&from, "from", "", "`folder` of the run that holds the snapshots")
	command.MarkFlagsOneRequired("from")
	return command
}

// trainingCommand has the flags that the three commands share.
func trainingCommand(use, short string, do func(*cobra.Command, pipeline.Options) error, pretrains bool) *cobra.Command {
	var options pipeline.Options
	var seed uint64
	command := &cobra.Command{
		Use: use, Short: short,
		RunE: func(cmd *cobra.Command, moreInit []string) error {
			if len(options.Init) == 0 && len(moreInit) > 0 {
				return cobra.NoArgs(cmd, moreInit)
			}
			options.Init = append(options.Init, moreInit...)
			if cmd.Flags().Changed("seed") {
				options.Seed = &seed
			}
			options.Streams = streams(cmd)
			return do(cmd, options)
		},
	}
	flags := command.Flags()
	addRunFlags(flags, &options)
	flags.Uint64Var(&seed, "seed", 0, "seed of the weights, batches and augmentation; the split ignores it")
	flags.StringVar(&options.Out, "out", "", "`folder` of the run")
	defaultRecipe := ""
	if pretrains {
		defaultRecipe = recipe.Default
		addUnlabeledFlag(flags, &options.Unlabeled)
		flags.StringArrayVar(&options.Init, "init", nil, "safetensors `files` of encoders to fine-tune, instead of pretraining")
		command.MarkFlagsOneRequired("out")
	}
	flags.StringVar(&options.Recipe, "recipe", defaultRecipe, recipe.Names()+" or a YAML file")
	return command
}

// addRunFlags declares the flags that a study shares with a single run.
func addRunFlags(flags *pflag.FlagSet, options *pipeline.Options) {
	flags.StringVar(&options.Data, "data", "", "`path` of labelled images: class folders, a CSV label file, or a folder of splits")
	flags.StringArrayVar(&options.Set, "set", nil, "change one setting of the recipe, as `KEY=VALUE` (repeats)")
	addCacheFlag(flags, &options.Cache)
	flags.DurationVar(&options.CheckpointEvery, "checkpoint-every", pipeline.DefaultCheckpointEvery, "`time` between checkpoints, such as 90s")
	addTrainingDeviceFlags(flags, &options.Device, &options.Precision)
}

func addUnlabeledFlag(flags *pflag.FlagSet, paths *[]string) {
	flags.StringArrayVar(paths, "unlabeled", nil, "`path` of images to pretrain on, instead of the training split (repeats)")
}

func addCacheFlag(flags *pflag.FlagSet, dir *string) {
	flags.StringVar(dir, "cache", "", "`folder` of decoded images, which runs share (default ~/.cache/currimae)")
}

func streams(cmd *cobra.Command) pipeline.Streams {
	return pipeline.Streams{Results: cmd.OutOrStdout(), Progress: cmd.ErrOrStderr()}
}
