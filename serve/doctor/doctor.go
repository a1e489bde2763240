// Package doctor checks an installation and a server's settings. It changes nothing, here or at a destination.
package doctor

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/currimae/currimae/serve"
)

// Job says what to check besides the installation.
type Job struct {
	// Server may be nil. It would listen on the two addresses.
	Server                *serve.Config
	Address, DICOMAddress string
	// TrainOnGPU is the caller's, as nothing under serve imports GoMLX.
	TrainOnGPU func() error
}

// Run writes a line for each check as it ends, and fails if something that is needed does not work.
func Run(ctx context.Context, out io.Writer, job Job) error {
	r := &report{out: out}
	r.checkRuntime()
	r.checkCodecs(ctx)
	r.checkProcessor()
	r.checkGPU(job)
	if job.Server != nil {
		r.checkServer(ctx, job)
	}
	if len(r.failed) > 0 {
		return fmt.Errorf("these checks failed: %s", strings.Join(r.failed, ", "))
	}
	return nil
}

type report struct {
	out    io.Writer
	failed []string
}

// need reports the error of a check that must pass, or else what it found. It returns whether it passed.
func (r *report) need(name string, err error, found string) bool {
	if err != nil {
		r.failed = append(r.failed, name)
		r.line("FAIL", name, err.Error())
		return false
	}
	r.line("ok", name, found)
	return true
}

// note is for what is worth knowing, and stops nothing.
func (r *report) note(name, text string) { r.line("note", name, text) }

func (r *report) line(verdict, name, text string) {
	fmt.Fprintf(r.out, "%-5s %-20s %s\n", verdict, name, text)
}
