package main

import (
	"log/slog"
	"net"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/memory"
	"github.com/currimae/currimae/serve/onnxrt"
)

func serveCommand() *cobra.Command {
	var config serve.Config
	var bundles []string
	var address string
	command := &cobra.Command{
		Use:   "serve --bundle BUNDLE",
		Short: "Score images over HTTP",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			for _, text := range bundles {
				config.Engine.Bundles = append(config.Engine.Bundles, engine.ParseSource(text))
			}
			config.Log = slog.New(slog.NewTextHandler(command.ErrOrStderr(), nil))
			listener, err := net.Listen("tcp", address)
			if err != nil {
				return err
			}
			memory.LimitHeap(config.Engine.Memory)
			return serve.Run(command.Context(), listener, config)
		},
	}
	flags := command.Flags()
	flags.StringArrayVar(&bundles, "bundle", nil, "a bundle's folder, or NAME=DIR, which repeats")
	flags.StringVar(&address, "listen", "127.0.0.1:8080", "address to listen on; port 0 picks a free one")
	flags.StringArrayVar(&config.Engine.Models, "model", nil, "serve only this model; repeats (default all)")
	flags.IntVar(&config.Engine.Queue, "queue", engine.DefaultQueue, "requests that may wait before others get 503")
	flags.Var((*mebibytes)(&config.MaxBody), "max-body", "largest request (default a sixth of --memory)")
	flags.DurationVar(&config.Drain, "drain", serve.DefaultDrain, "how long a stop waits for requests in progress")
	addEngineFlags(flags, &config.Engine, engine.DefaultMemory)
	cobra.CheckErr(command.MarkFlagRequired("bundle"))
	return command
}

// addEngineFlags declares the flags of every command that scores images.
func addEngineFlags(flags *pflag.FlagSet, config *engine.Config, defaultMemory int64) {
	config.Memory, config.SecondCopy = defaultMemory, engine.DefaultSecondCopy
	flags.StringVar((*string)(&config.Runtime.Device), "device", string(onnxrt.CPU), "cpu or cuda")
	flags.StringVar((*string)(&config.Precision), "precision", string(bundle.FP32), "fp32, int8 (CPU) or fp16 (CUDA)")
	flags.IntVar(&config.Runtime.Threads, "threads", 0, "cores to use (default all that the CPU quota allows)")
	flags.IntVar(&config.Runtime.GPU, "gpu", 0, "number of the CUDA device")
	flags.Var((*mebibytes)(&config.Runtime.GPUMemory), "gpu-memory", "most GPU memory for each network (default no limit)")
	flags.Var((*mebibytes)(&config.Memory), "memory", "memory for files and their decoding, besides the models")
	flags.Var((*mebibytes)(&config.SecondCopy), "second-copy", "most weights to load twice, so that a lone request uses all cores")
}

// mebibytes is a flag that is given in MiB and holds bytes.
type mebibytes int64

func (m *mebibytes) Type() string   { return "MiB" }
func (m *mebibytes) String() string { return strconv.FormatInt(int64(*m)/memory.MiB, 10) }

func (m *mebibytes) Set(text string) error {
	count, err := strconv.ParseUint(text, 10, 32)
	if err == nil && count == 0 {
		err = strconv.ErrRange // zero would silently mean the default
	}
	*m = mebibytes(count * memory.MiB)
	return err
}
