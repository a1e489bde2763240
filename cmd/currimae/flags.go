package main

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/memory"
	"github.com/currimae/currimae/serve/onnxrt"
)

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

// addModelFlag declares --model. No model's name holds a comma.
func addModelFlag(flags *pflag.FlagSet, config *engine.Config, verb, byDefault string) {
	flags.StringSliceVar(&config.Models, "model", nil, "`names` of the models to "+verb+", such as soup,ge2 (default "+byDefault+")")
}

// needPaths is the check of a command whose arguments are images.
func needPaths(_ *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		return errors.New("name at least one image or folder of images")
	}
	return nil
}

// mebibytes is a flag that is given in MiB and holds bytes.
type mebibytes int64

func (m *mebibytes) Type() string   { return "MiB" }
func (m *mebibytes) String() string { return strconv.FormatInt(int64(*m)/memory.MiB, 10) }

func (m *mebibytes) Set(text string) error {
	count, err := strconv.ParseUint(text, 10, 32)
	if err != nil || count == 0 { // zero would silently mean the default
		return errors.New("write a whole number of MiB above 0, such as 2048")
	}
	*m = mebibytes(count * memory.MiB)
	return nil
}

// sources is a flag that repeats, each time with a bundle as DIR or NAME=DIR.
type sources []engine.Source

func (s *sources) Type() string   { return "stringArray" }
func (s *sources) String() string { return "" }

func (s *sources) Set(text string) error {
	*s = append(*s, engine.ParseSource(text))
	return nil
}
