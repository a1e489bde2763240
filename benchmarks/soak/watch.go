package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"
)

const (
	samples = 120
	// A figure may end this much above where it settled.
	slackShare, slackCount = 0.15, 5
)

var gauges = []string{"process_resident_memory_bytes", "go_goroutines", "process_open_fds"}

// watch prints the median of each gauge in each sixth of the run, and compares the last with the second.
func watch(ctx context.Context, address string, duration time.Duration) error {
	series := map[string][]float64{}
	err := every(ctx, duration/samples, func() error {
		response, err := http.Get("http://" + address + "/metrics")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		for _, name := range gauges {
			for _, match := range regexp.MustCompile(`(?m)^`+name+` (\S+)$`).FindAllSubmatch(text, 1) {
				value, notNumber := strconv.ParseFloat(string(match[1]), 64)
				series[name], err = append(series[name], value), errors.Join(err, notNumber)
			}
		}
		return err
	})
	for _, name := range gauges {
		if len(series[name]) < samples/2 {
			return errors.Join(err, fmt.Errorf("too few samples of %s", name))
		}
		var medians []float64
		for part := range slices.Chunk(series[name], samples/6) {
			medians = append(medians, slices.Sorted(slices.Values(part))[len(part)/2])
		}
		fmt.Printf("%s %.0f\n", name, medians)
		if medians[len(medians)-1] > medians[1]*(1+slackShare)+slackCount {
			err = errors.Join(err, fmt.Errorf("%s grew", name))
		}
	}
	return err
}
