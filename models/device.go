package models

import (
	"fmt"
	"sync"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/gobackend"
)

// CPU is the back end that trains in float32 on the processor. Equal inputs give it equal bits.
//
// It keeps each computation on one core, since GoMLX adds the partial sums of several cores in the order in
// which they finish. Callers fill the other cores by running computations side by side.
var CPU = sync.OnceValue(func() compute.Backend {
	backend, err := gobackend.New("intra_call_parallelism=1,ops_sequential,no_probe")
	if err != nil {
		panic(fmt.Errorf("the Go back end refuses its options: %w", err))
	}
	return backend
})
