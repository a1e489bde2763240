// Package serving measures what each model of a bundle costs: latency, throughput and memory.
package serving

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/currimae/currimae/export"
	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/onnxrt"
)

const (
	maxClients = 1024
	maxRate    = 100_000
	// defaultLoad is the share of its best throughput at which a model is timed, unless a rate is given.
	defaultLoad = 0.5
)

// Job says what to measure.
type Job struct {
	// Engine names one bundle. No Models means the soup, the student and the ensembles, and no Precision each that may be served.
	Engine engine.Config
	Paths  []string
	// Clients lists the sizes of the closed loops, and Rate is the arrivals a second of the open one.
	Clients  []int
	Rate     float64
	Duration time.Duration
	// Out is the folder for bench.json and bench.png.
	Out     string
	Results io.Writer
}

// Report is the content of bench.json.
type Report struct {
	Bundle string        `json:"bundle_version"`
	Device onnxrt.Device `json:"device"`
	Cores  int           `json:"cores"`
	Files  int           `json:"files"`
	Rows   []Row         `json:"rows"`
}

// Row is one model, loaded alone, under one load. Either Clients or Rate is set.
type Row struct {
	Model     string           `json:"model"`
	Precision bundle.Precision `json:"precision"`
	Interface string           `json:"interface"`
	Clients   int              `json:"clients,omitempty"`
	Rate      float64          `json:"rate,omitempty"`
	Figures
	// Memory is how much the process has grown since before the model was loaded.
	Memory float64 `json:"memory_mib"`
}

// Run measures, prints a table, and writes the report and its plot.
func Run(ctx context.Context, job Job) error {
	if len(job.Clients) == 0 || slices.Min(job.Clients) < 1 || slices.Max(job.Clients) > maxClients ||
		!(job.Rate >= 0 && job.Rate <= maxRate) || job.Duration <= 0 {
		return fmt.Errorf("--clients must be from 1 to %d, --rate from 0 to %d, and --duration above 0", maxClients, maxRate)
	}
	opened, err := bundle.Open(job.Engine.Bundles[0].Dir)
	if err != nil {
		return err
	}
	configs, err := job.configs(opened.Manifest)
	if err != nil {
		return err
	}
	files, err := readFiles(job.Paths, opened.Preprocess.NeedsLandmarks())
	if err != nil {
		return err
	}
	if err := os.MkdirAll(job.Out, 0o755); err != nil {
		return err
	}
	report := Report{
		Bundle: opened.Version(), Device: cmp.Or(job.Engine.Runtime.Device, onnxrt.CPU),
		Cores: cmp.Or(job.Engine.Runtime.Threads, runtime.GOMAXPROCS(0)), Files: len(files),
	}
	for _, config := range configs {
		slog.Info("measuring", "model", config.Models[0], "precision", config.Precision)
		direct, err := job.measure(ctx, "engine", inEngine, config, files)
		if err != nil {
			return err
		}
		served, err := job.measure(ctx, "http", overHTTP, config, files)
		if err != nil {
			return err
		}
		report.Rows = slices.Concat(report.Rows, direct, served)
	}
	return cmp.Or(report.print(job.Results), report.save(job.Out), report.plot(job.Out))
}

// configs lists an engine for each precision and model.
func (j Job) configs(manifest bundle.Manifest) (configs []engine.Config, err error) {
	names := j.Engine.Models
	if len(names) == 0 {
		for _, model := range manifest.Models {
			if len(model.Members) > 0 || model.Name == export.Soup || model.Name == export.Student || model.Name == manifest.Default {
				names = append(names, model.Name)
			}
		}
	}
	precisions := []bundle.Precision{bundle.FP32, bundle.Int8}
	if j.Engine.Precision != "" {
		precisions = []bundle.Precision{j.Engine.Precision}
	} else if j.Engine.Runtime.Device == onnxrt.CUDA {
		precisions[1] = bundle.FP16
	}
	for _, precision := range precisions {
		for _, name := range names {
			model, ok := manifest.Model(name)
			if !ok {
				return nil, fmt.Errorf("the bundle has no model %q", name)
			}
			if err := manifest.CheckPrecision(model, precision); err != nil && j.Engine.Precision == "" {
				slog.Warn("left out", "cause", err)
				continue
			}
			config := j.Engine
			config.Models, config.Precision = []string{model.Name}, precision
			configs = append(configs, config)
		}
	}
	return configs, nil
}

// measure loads one model behind one interface, and puts it under each load.
func (j Job) measure(ctx context.Context, name string, load target, config engine.Config, files []file) (rows []Row, err error) {
	before, err := settledMiB()
	if err != nil {
		return nil, err
	}
	scoreFile, unload, err := load(ctx, config)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(unload(), err) }()
	score := func(ctx context.Context, request int) error {
		file := files[request%len(files)]
		if err := scoreFile(ctx, file); err != nil {
			return fmt.Errorf("%s: %w", file.path, err)
		}
		return nil
	}
	record := func(clients int, rate float64, figures Figures, err error) error {
		now, memoryErr := residentMiB()
		rows = append(rows, Row{config.Models[0], config.Precision, name, clients, rate, figures, now - before})
		return errors.Join(err, memoryErr)
	}

	if _, err := closedLoop(ctx, score, len(files), 1, 0); err != nil { // one round warms up
		return nil, err
	}
	var best float64
	for _, clients := range j.Clients {
		figures, err := closedLoop(ctx, score, len(files), clients, j.Duration)
		if err := record(clients, 0, figures, err); err != nil {
			return nil, err
		}
		best = max(best, figures.Throughput)
	}
	rate := cmp.Or(j.Rate, defaultLoad*best)
	figures, err := fixedRate(ctx, score, len(files), rate, j.Duration)
	err = record(0, rate, figures, err)
	return rows, err
}
