package worker

import (
	"bufio"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
)

const (
	// roleVariable holds, in a worker's environment, the name of its pool.
	roleVariable = "CURRIMAE_WORKER"
	socketFD     = 3
	// heapFloor spares a worker, whose live heap is tiny, a garbage collection for every job.
	heapFloor = 16 << 20
)

// ServeIfChild returns at once, unless this process is one of the pool's workers. Then it never returns.
func (p *Pool[Job, Result]) ServeIfChild() {
	if os.Getenv(roleVariable) != p.name {
		return
	}
	// A service manager signals every process of a service, and the parent may still have jobs to finish.
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0) // the parent has gone
	}()
	// These only soften a failure, so a system that refuses them can still work.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{})
	p.serve(os.NewFile(socketFD, p.name))
	os.Exit(1)
}

// serve does jobs until the socket fails.
func (p *Pool[Job, Result]) serve(socket *os.File) {
	requests := bufio.NewReader(socket)
	decoder, encoder := gob.NewDecoder(requests), gob.NewEncoder(socket)
	data := make([]byte, heapFloor)
	for {
		var header request[Job]
		if decoder.Decode(&header) != nil {
			return
		}
		limitMemory(header.Memory + int64(header.Bytes))
		data = slices.Grow(data[:0], header.Bytes)[:header.Bytes]
		if _, err := io.ReadFull(requests, data); err != nil {
			return
		}
		if _, err := socket.Write([]byte{1}); err != nil {
			return
		}
		if encoder.Encode(p.handler(header.Job, data[:len(data):len(data)])) != nil {
			return
		}
	}
}

// limitMemory makes an allocation fail that is far beyond the estimate, before the machine runs short.
func limitMemory(estimate int64) {
	var limit syscall.Rlimit
	var ignored, dataPages int64
	usage, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(usage), &ignored, &ignored, &ignored, &ignored, &ignored, &dataPages); err != nil ||
		syscall.Getrlimit(syscall.RLIMIT_DATA, &limit) != nil {
		return
	}
	// The stacks of new threads count too.
	slack := int64(512+32*runtime.NumCPU()) << 20
	limit.Cur = min(uint64(dataPages*int64(os.Getpagesize())+2*estimate+slack), limit.Max)
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &limit)
}
