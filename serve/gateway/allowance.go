package gateway

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/currimae/currimae/dicomio/results"
	"github.com/currimae/currimae/serve/memory"
)

// allowance is the part of the memory for files that one stage may hold. Direct uploads are refused while
// anyone waits for that memory, so a backlog has to wait here instead.
type allowance struct {
	budget memory.Budget
	size   int64
	free   *semaphore.Weighted
}

func newAllowance(budget memory.Budget, sixths int64) allowance {
	size := budget.Files.Size() / 6 * sixths
	return allowance{budget, size, semaphore.NewWeighted(size)}
}

// read lends a spooled file's content to use. One that is larger than the allowance goes alone.
func (a allowance) read(ctx context.Context, path string, size int64, use func([]byte, *results.Source) error) error {
	charge := min(2*size, a.size) // buffers are rounded up to a power of two
	if err := a.free.Acquire(ctx, charge); err != nil {
		return err
	}
	defer a.free.Release(charge)
	content, release, err := a.budget.ReadFile(ctx, path, size)
	if err != nil {
		return err
	}
	defer release()
	source, err := results.ReadSource(content)
	if err != nil {
		return err
	}
	return use(content, source)
}
