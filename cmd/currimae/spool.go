package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/gateway"
	"github.com/currimae/currimae/serve/spool"
)

func spoolCommand() *cobra.Command {
	var dir, destination string
	var onlyParked bool
	list := &cobra.Command{
		Use:   "list --spool DIR",
		Short: "List the instances and results that wait",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return gateway.ListSpool(command.OutOrStdout(), dir, onlyParked)
		},
	}
	list.Flags().BoolVar(&onlyParked, "parked", false, "list only what is parked")

	resend := parkedCommand("resend", "Try to deliver parked results again", func(ids []string) (int, error) {
		if destination != "" {
			if err := bundle.CheckName(destination); err != nil {
				return 0, fmt.Errorf("--to takes a destination's name: %w", err)
			}
		}
		return spool.Resend(dir, ids, destination)
	})
	resend.Flags().StringVar(&destination, "to", "", "`name` of another destination to send them to")
	drop := parkedCommand("drop", "Delete parked results for good", func(ids []string) (int, error) { return spool.Drop(dir, ids) })

	command := &cobra.Command{
		Use:   "spool",
		Short: "Look after the gateway's spool, while it runs or not",
		// A command that cannot run would answer a mistyped subcommand with its help, and exit with 0.
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return errors.New("spool needs a command: list, resend or drop") },
	}
	command.PersistentFlags().StringVar(&dir, "spool", "", "the spool's `folder`")
	cobra.CheckErr(command.MarkPersistentFlagRequired("spool"))
	command.AddCommand(list, resend, drop)
	return command
}

func parkedCommand(name, short string, change func(ids []string) (int, error)) *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:   name + " --spool DIR (--all | ID...)",
		Short: short,
		RunE: func(command *cobra.Command, ids []string) error {
			if all == (len(ids) > 0) {
				return errors.New("give either the ids that spool list shows, or --all")
			}
			count, err := change(ids)
			if err == nil {
				fmt.Fprintf(command.OutOrStdout(), "%s: %d parked deliveries\n", name, count)
			}
			return err
		},
	}
	command.Flags().BoolVar(&all, "all", false, "everything that is parked")
	return command
}
