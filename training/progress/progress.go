// Package progress gives every long job over images the same bar.
package progress

import (
	"fmt"
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

// New draws a bar on w that shows the rate and the time left.
func New(w io.Writer, description string, images int) *progressbar.ProgressBar {
	bar := progressbar.NewOptions(images,
		progressbar.OptionSetWriter(w),
		progressbar.OptionSetDescription(description),
		progressbar.OptionSetWidth(12),
		progressbar.OptionShowCount(),
		progressbar.OptionShowIts(),
		progressbar.OptionSetItsString("images"),
		progressbar.OptionShowElapsedTimeOnFinish(),
		progressbar.OptionThrottle(time.Second/2),
		progressbar.OptionOnCompletion(func() { fmt.Fprintln(w) }))
	bar.StartWithoutRender() // else the clock would start after the first images
	return bar
}

// End closes the line of a bar whose job stopped early.
func End(bar *progressbar.ProgressBar) {
	if !bar.IsFinished() {
		_ = bar.Exit() // it fails only where the terminal is gone
	}
}
