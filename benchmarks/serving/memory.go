package serving

import (
	"runtime/debug"

	"github.com/prometheus/procfs"

	"github.com/currimae/currimae/serve/memory"
	"github.com/currimae/currimae/serve/onnxrt"
)

// residentMiB is the memory that this process holds.
func residentMiB() (float64, error) {
	self, err := procfs.Self()
	if err != nil {
		return 0, err
	}
	stat, err := self.Stat()
	return float64(stat.ResidentMemory()) / memory.MiB, err
}

// settledMiB is residentMiB once what earlier models left behind has gone back to the system.
func settledMiB() (float64, error) {
	debug.FreeOSMemory()
	onnxrt.ReturnFreeMemory()
	return residentMiB()
}
