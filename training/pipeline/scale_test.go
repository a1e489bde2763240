package pipeline

import (
	"bytes"
	"fmt"
	"image"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/image/bmp"
)

// heapWatcher notes the most live heap that it finds whenever the bar of an epoch is drawn.
type heapWatcher struct{ most uint64 }

func (w *heapWatcher) Write(text []byte) (int, error) {
	if bytes.Contains(text, []byte("epoch")) {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&stats)
		w.most = max(w.most, stats.HeapAlloc)
	}
	return len(text), nil
}

// BenchmarkHeap pretrains and fine-tunes a tiny model on sets of distinct tiny images.
func BenchmarkHeap(b *testing.B) {
	for _, count := range []int{30_000, 300_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			data, labels := b.TempDir(), []byte("path,patient,odd\n")
			for i := range count {
				var file bytes.Buffer
				require.NoError(b, bmp.Encode(&file, &image.Gray{Pix: fmt.Appendf(nil, "%064d", i), Stride: 8, Rect: image.Rect(0, 0, 8, 8)}))
				require.NoError(b, os.WriteFile(fmt.Sprintf("%s/%d.bmp", data, i), file.Bytes(), 0o644))
				labels = fmt.Appendf(labels, "%d.bmp,p%d,%d\n", i, i, i%2)
			}
			require.NoError(b, os.WriteFile(data+"/train.csv", labels, 0o644))
			var heap heapWatcher
			for b.Loop() {
				require.NoError(b, trainWeights(b.Context(), Options{
					Data: data, Recipe: "small", Out: filepath.Join(b.TempDir(), "run"), Cache: b.TempDir(), Streams: Streams{io.Discard, &heap},
					Set: []string{
						"model={patch: 4, width: 8, depth: 1, heads: 1}", "preprocess.size=8", "currimae.masking=[50,50,75,75]",
						"pretrain.decoder={width: 8, depth: 1, heads: 1}",
						"pretrain.max_images=60000", "finetune.max_images=15000", "finetune.batch=64",
					},
				}))
			}
			b.ReportMetric(float64(heap.most)/(1<<20), "MiB-live")
		})
	}
}
