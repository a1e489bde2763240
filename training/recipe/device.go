package recipe

import "github.com/currimae/currimae/models"

// On fits the micro-batches, which recipes state for a CPU, to a device. A GPU takes a whole batch at once.
func (r Recipe) On(device string) Recipe {
	if device == models.DeviceCUDA {
		r.Pretrain.MicroBatch, r.Finetune.MicroBatch = r.Pretrain.Batch, r.Finetune.Batch
	}
	return r
}
