//go:build linux && goexperiment.simd

package models

import (
	"github.com/gomlx/compute"

	"github.com/currimae/currimae/models/fastcpu"
	"github.com/currimae/currimae/models/kernels"
)

func init() {
	if kernels.Supported() {
		accelerate = func(portable compute.Backend, bfloat16 bool) (compute.Backend, bool) {
			rounds := bfloat16 && kernels.SupportsBFloat16()
			return fastcpu.New(portable, rounds), rounds
		}
	}
}
