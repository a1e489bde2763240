// Command currimae trains, exports and serves classifiers of medical images.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/currimae/currimae/deploy/version"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean stop; the second then has its usual effect.
	context.AfterFunc(ctx, stop)
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "currimae:", err)
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "currimae",
		Short:         "From medical images to a served classifier. Research software, not a medical device.",
		Version:       version.Program(),
		SilenceErrors: true,
		SilenceUsage:  true,
		// A failure is one line.
		DisableSuggestions: true,
	}
	root.AddCommand(trainCommand(), pretrainCommand(), finetuneCommand(), studyCommand(), exportCommand(), demoCommand())
	root.AddCommand(serveCommand(), spoolCommand(), scoreCommand(), evalCommand(), benchCommand())
	root.AddCommand(explainCommand(), renderCommand())
	root.AddCommand(doctorCommand(), versionCommand())
	offerChoices(root)
	return root
}
