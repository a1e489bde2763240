package main

import "github.com/spf13/cobra"

// offerChoices gives the shell the values of the flags that have only a few, in a command and all below it.
func offerChoices(command *cobra.Command) {
	choices := map[string][]string{
		"device":     {"cpu", "cuda"},
		"format":     {"csv", "jsonl"},
		"log-format": {"text", "json"},
		"precision":  {"fp32", "bf16"},
		"split":      {"test", "val", "all"},
		"task":       {"multilabel", "multiclass"},
	}
	if scores := command.Flags().Lookup("second-copy") != nil; scores {
		choices["precision"] = []string{"fp32", "int8", "fp16"}
	}
	for name, values := range choices {
		if flag := command.Flags().Lookup(name); flag != nil && flag.Value.Type() == "string" {
			cobra.CheckErr(command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
		}
	}
	for _, child := range command.Commands() {
		offerChoices(child)
	}
}
