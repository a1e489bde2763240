// Package metrics reports the server's work to Prometheus. No label comes from a request or an image.
package metrics

import (
	"net/http"
	"runtime"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/currimae/currimae/deploy/version"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/onnxrt"
)

// Metrics is an engine.Observer with a registry of its own.
type Metrics struct {
	registry *prometheus.Registry
	// registerer adds the prefix of our names.
	registerer prometheus.Registerer

	requests, reloads               *prometheus.CounterVec
	total, decode, queue, inference *prometheus.HistogramVec
	scores                          *prometheus.HistogramVec
	batch                           prometheus.Histogram
}

// New returns metrics that have counted nothing.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registerer := prometheus.WrapRegistererWithPrefix("currimae_", registry)
	factory := promauto.With(registerer)
	seconds := func(name, help string) *prometheus.HistogramVec {
		buckets := prometheus.ExponentialBuckets(0.001, 2, 16)
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{"model"})
	}
	return &Metrics{
		registry:   registry,
		registerer: registerer,
		reloads: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "reloads_total", Help: "Requests to read the bundles again, by outcome: loaded, unchanged or failed.",
		}, []string{"outcome"}),
		requests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "requests_total", Help: "Requests that score, store or load, and refused ones, by outcome: ok or an error's code.",
		}, []string{"route", "model", "outcome"}),
		total:     seconds("request_duration_seconds", "Time of a successful scoring request, its upload included."),
		decode:    seconds("decode_duration_seconds", "Time from an image's bytes to the model's input."),
		queue:     seconds("queue_duration_seconds", "Time that an image waited for memory, a decoder and the device."),
		inference: seconds("inference_duration_seconds", "Time from the start of an image's first network to the end of its last."),
		scores: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "score", Help: "Scores that were returned.",
			Buckets: []float64{0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99},
		}, []string{"model", "class"}),
		batch: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "batch_size", Help: "Images in one run of a network.", Buckets: prometheus.ExponentialBuckets(1, 2, 5),
		}),
	}
}

// Watch adds an engine's versions, queue and memory.
func (m *Metrics) Watch(scorer *engine.Engine) error {
	runtimeVersion, err := onnxrt.Version()
	if err != nil {
		return err
	}
	m.gauge("build_info", "Versions of the server and its runtimes.", func() float64 { return 1 },
		prometheus.Labels{"version": version.Program(), "go": runtime.Version(), "onnxruntime": runtimeVersion})
	info := prometheus.NewDesc("model_info", "The models that are served.", []string{"model", "version", "precision", "device"}, nil)
	m.registerer.MustRegister(prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
		for _, model := range scorer.Models() {
			metrics <- prometheus.MustNewConstMetric(info, prometheus.GaugeValue, 1,
				model.Name, model.Bundle.Version(), string(model.Precision), string(scorer.Config().Runtime.Device))
		}
	}))
	m.gauge("queue_depth", "Requests that are waiting or being scored.", func() float64 { return float64(scorer.Queued()) }, nil)
	m.gauge("reserved_bytes", "Memory held for uploads and decodes.", func() float64 { return float64(scorer.Budget().InUse()) }, nil)
	return nil
}

func (m *Metrics) gauge(name, help string, value func() float64, labels prometheus.Labels) {
	promauto.With(m.registerer).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels}, value)
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// OK is the outcome of a request that was scored.
const OK = "ok"

// Registerer is where other parts of the server add their metrics.
func (m *Metrics) Registerer() prometheus.Registerer { return m.registerer }

// Reloaded counts a reading of the bundles.
func (m *Metrics) Reloaded(outcome string) { m.reloads.WithLabelValues(outcome).Inc() }

// Answered counts a request. Model is empty if the request named none that exists.
func (m *Metrics) Answered(route, model, outcome string, took time.Duration) {
	m.requests.WithLabelValues(route, model, outcome).Inc()
	if outcome == OK && model != "" { // refusals are instant, and would make an overloaded server look fast
		m.total.WithLabelValues(model).Observe(took.Seconds())
	}
}

// Ran implements engine.Observer.
func (m *Metrics) Ran(batch int) { m.batch.Observe(float64(batch)) }

// Scored implements engine.Observer.
func (m *Metrics) Scored(result engine.Result) {
	model := result.Model.Name
	m.decode.WithLabelValues(model).Observe(result.Timing.Decode.Seconds())
	m.queue.WithLabelValues(model).Observe(result.Timing.Queue.Seconds())
	m.inference.WithLabelValues(model).Observe(result.Timing.Inference.Seconds())
	for index, class := range result.Model.Bundle.Classes {
		m.scores.WithLabelValues(model, class).Observe(float64(result.Scores[index]))
	}
}
