package gateway

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/currimae/currimae/serve/spool"
)

// counters take no label from a request or an image.
type counters struct {
	received, answered, deliveries *prometheus.CounterVec
}

func newCounters(registerer prometheus.Registerer, watched *spool.Spool, destinations []string) counters {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(registerer).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	c := counters{
		received:   counter("gateway_received_total", "Objects that senders offered: stored, or why not.", "protocol", "outcome"),
		answered:   counter("gateway_answered_total", "Instances that got results: scored, or why not.", "model", "outcome"),
		deliveries: counter("gateway_deliveries_total", "Attempts to deliver results: delivered, retried or parked.", "destination", "outcome"),
	}
	for _, destination := range destinations { // from zero, so that an alert sees the first failure
		for _, outcome := range []string{delivered, retried, parked} {
			c.deliveries.WithLabelValues(destination, outcome)
		}
	}
	items := prometheus.NewDesc("spool_items", "Instances that are received, and deliveries that are due or parked.", []string{"state"}, nil)
	oldest := prometheus.NewDesc("spool_oldest_seconds", "Time since the oldest item's instance came.", []string{"state"}, nil)
	bytes := prometheus.NewDesc("spool_bytes", "The part of --spool-size in use.", nil, nil)
	registerer.MustRegister(prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
		for state, depth := range watched.Depths() {
			var age time.Duration
			if depth.Count > 0 {
				age = time.Since(depth.Oldest)
			}
			metrics <- prometheus.MustNewConstMetric(items, prometheus.GaugeValue, float64(depth.Count), string(state))
			metrics <- prometheus.MustNewConstMetric(oldest, prometheus.GaugeValue, age.Seconds(), string(state))
		}
		metrics <- prometheus.MustNewConstMetric(bytes, prometheus.GaugeValue, float64(watched.Bytes()))
	}))
	return c
}
