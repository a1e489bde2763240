package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/currimae/currimae/serve"
	"github.com/currimae/currimae/serve/access"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/gateway"
)

func serveCommand() *cobra.Command {
	var options serveOptions
	command := &cobra.Command{
		Use:   "serve --bundle BUNDLE [--spool DIR --results-to URL]",
		Short: "Score images over HTTP, and for a PACS",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			reloads := make(chan os.Signal, 1)
			signal.Notify(reloads, syscall.SIGHUP)
			options.config.Reloads = reloads
			if err := options.complete(command); err != nil {
				return err
			}
			ports, err := serve.Listen(options.address, options.dicomAddress)
			if err != nil {
				return err
			}
			options.config.Engine.LimitProcess()
			return serve.Run(command.Context(), ports, options.config)
		},
	}
	options.declare(command.Flags())
	return command
}

// serveOptions are the flags of serve, which doctor takes too.
type serveOptions struct {
	config                                 serve.Config
	file, address, dicomAddress, logFormat string
}

// complete adds the settings of --config, and the log.
func (o *serveOptions) complete(command *cobra.Command) (err error) {
	if o.file != "" {
		if err := o.config.Load(o.file, command.Flags()); err != nil {
			return err
		}
	}
	if len(o.config.Engine.Bundles) == 0 {
		return errors.New("--bundle must name a bundle's folder")
	}
	if min(o.config.Drain, o.config.Gateway.RetryFor) <= 0 { // zero would silently mean the default
		return errors.New("--drain and --retry-for must be longer than 0")
	}
	o.config.Log, err = newLog(command.ErrOrStderr(), o.logFormat)
	return err
}

func (o *serveOptions) declare(flags *pflag.FlagSet) {
	config := &o.config
	flags.SortFlags = false
	flags.StringVar(&o.file, "config", "", "YAML `file` of these flags, and of the gateway's routes and destinations")
	flags.Var((*sources)(&config.Engine.Bundles), "bundle", "a bundle's `folder`, or NAME=DIR, which repeats")
	flags.StringVar(&o.address, "listen", "127.0.0.1:8080", "`address` for HTTP; port 0 picks a free one")
	addModelFlag(flags, &config.Engine, "serve", "all")
	flags.BoolVar(&config.AcceptAll, "accept-all", false, "score images that the bundle is not meant for")
	flags.IntVar(&config.Engine.Queue, "queue", engine.DefaultQueue, "requests that may wait before others get 503")
	flags.Var((*mebibytes)(&config.MaxBody), "max-body", "largest request or instance (default a sixth of --memory)")
	flags.DurationVar(&config.Drain, "drain", serve.DefaultDrain, "how long a stop waits for the work in progress")
	flags.StringVar(&o.logFormat, "log-format", "text", "text or json")
	addEngineFlags(flags, &config.Engine, engine.DefaultMemory)
	flags.StringVar(&o.dicomAddress, "dicom-listen", "", "`address` for C-ECHO and C-STORE, such as 127.0.0.1:11112")
	addGatewayFlags(flags, &config.Gateway)
	addAccessFlags(flags, &config.Access)
}

func addGatewayFlags(flags *pflag.FlagSet, config *gateway.Config) {
	config.SpoolSize = gateway.DefaultSpoolSize
	flags.StringVar(&config.AETitle, "ae-title", gateway.DefaultAETitle, "the gateway's AE `title`")
	flags.StringArrayVar(&config.ResultsTo, "results-to", nil, "`URL` for results: dicom://AE@host:port or a DICOMweb base; repeats")
	flags.StringVar(&config.Spool, "spool", "", "`folder` that holds instances until their results are delivered")
	flags.Var((*mebibytes)(&config.SpoolSize), "spool-size", "most that the spool holds")
	flags.DurationVar(&config.RetryFor, "retry-for", gateway.DefaultRetryFor, "how long a delivery is tried before it is parked")
	flags.BoolVar(&config.WithoutPixelCheck, "without-pixel-check", false, "start the gateway with a bundle that has no check on the pixels")
	flags.BoolVar(&config.ScoreCaptures, "score-captures", false, "score Secondary Captures too, other than our own")
}

func addAccessFlags(flags *pflag.FlagSet, config *access.Config) {
	secrets := func(secrets *access.Secrets, name, variable, usage string) {
		secrets.Variable = variable
		flags.StringVar(&secrets.File, name, "", fmt.Sprintf("`file` of %s (default $%s)", usage, variable))
	}
	secrets(&config.Tokens, "token-file", "CURRIMAE_TOKEN", "bearer tokens, one on each line")
	secrets(&config.Basic, "basic-file", "CURRIMAE_BASIC", "USER:PASSWORD lines")
	secrets(&config.AdminTokens, "admin-token-file", "CURRIMAE_ADMIN_TOKEN", "bearer tokens that may also load models")
	flags.StringVar(&config.TLS.Cert, "tls-cert", "", "PEM `file` of the certificate for both ports")
	flags.StringVar(&config.TLS.Key, "tls-key", "", "PEM `file` of its key")
	flags.StringVar(&config.TLS.CA, "client-ca", "", "PEM `file` of the authorities whose client certificates are admitted")
	flags.StringSliceVar(&config.Senders, "dicom-allow", nil, "IP `addresses` and networks that may use the DICOM port")
	flags.BoolVar(&config.PlainDICOM, "dicom-plain", false, "keep TLS off the DICOM port")
	flags.StringSliceVar(&config.Hosts, "allow-host", nil, "further host `names` of a server that has no credentials")
}

func newLog(out io.Writer, format string) (*slog.Logger, error) {
	switch format {
	case "text":
		return slog.New(slog.NewTextHandler(out, nil)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(out, nil)), nil
	}
	return nil, fmt.Errorf("--log-format must be text or json, not %q", format)
}
