//go:build linux && goexperiment.simd

package fastcpu

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/currimae/currimae/models/kernels"
)

const hugePage = 2 << 20

// workspace holds the activations of one running computation. It is mapped outside Go's heap, where the collector
// would keep as much again in reserve.
type workspace struct {
	bytes   []byte
	scratch kernels.Scratch
}

func (b *backend) takeWorkspace(size int) (space *workspace, err error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	space = &workspace{}
	if last := len(b.idle) - 1; last >= 0 {
		space, b.idle = b.idle[last], b.idle[:last]
	}
	if len(space.bytes) >= size {
		return space, nil
	}
	space.unmap()
	space.bytes, err = unix.Mmap(-1, 0, (size/hugePage+1)*hugePage, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("reserving %d MiB for one micro-batch: %w", size>>20, err)
	}
	_ = unix.Madvise(space.bytes, unix.MADV_HUGEPAGE) // only a hint
	return space, nil
}

func (b *backend) returnWorkspace(space *workspace) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.idle = append(b.idle, space)
}

func (b *backend) freeWorkspaces() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, space := range b.idle {
		space.unmap()
	}
	b.idle = nil
}

func (w *workspace) unmap() {
	if w.bytes != nil {
		_ = unix.Munmap(w.bytes) // fails only for what was never mapped
	}
}
