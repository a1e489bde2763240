//go:build linux && goexperiment.simd

package fastcpu

import (
	"errors"
	"maps"
	"sync"
	"unsafe"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
)

// slack follows every tensor, so that a kernel may read the whole of its last vector.
const slack = 64

var errUnshared = errors.New("this back end does not share its buffers")

type backend struct {
	compute.Backend // the wrapped one
	capabilities    compute.Capabilities
	bfloat16        bool

	mutex sync.Mutex
	idle  []*workspace
}

// New wraps GoMLX's Go back end, on a processor that package kernels supports.
// With bfloat16, linear layers round their factors to that type, and all else stays as the graph says.
func New(wrapped compute.Backend, bfloat16 bool) compute.Backend {
	offered := wrapped.Capabilities()
	operations := maps.Clone(offered.Operations)
	operations[compute.OpTypeFusedScaledDotProductAttentionVJP] = true
	return &backend{Backend: wrapped, bfloat16: bfloat16, capabilities: compute.Capabilities{Operations: operations, DTypes: offered.DTypes}}
}

func (b *backend) Name() string                       { return "fastcpu" }
func (b *backend) String() string                     { return b.Name() }
func (b *backend) Capabilities() compute.Capabilities { return b.capabilities }
func (b *backend) HasSharedBuffers() bool             { return false }

func (b *backend) NewSharedBuffer(compute.DeviceNum, shapes.Shape) (compute.Buffer, any, error) {
	return nil, nil, errUnshared
}

func (b *backend) BufferFromFlatData(_ compute.DeviceNum, flat any, shape shapes.Shape) (compute.Buffer, error) {
	return &buffer{b, shape, cloneFlat(flat)}, nil
}

// buffer is a tensor between computations.
type buffer struct {
	backend *backend
	shape   shapes.Shape
	bytes   []byte
}

func (b *buffer) Backend() compute.Backend              { return b.backend }
func (b *buffer) Shape() (shapes.Shape, error)          { return b.shape, nil }
func (b *buffer) DeviceNum() (compute.DeviceNum, error) { return 0, nil }
func (b *buffer) Data() (any, error)                    { return nil, errUnshared }

func (b *buffer) CopyToDevice(compute.DeviceNum) (compute.Buffer, error) {
	return nil, errors.New("this back end has one device")
}

func (b *buffer) Finalize() error {
	b.bytes = nil
	return nil
}

func (b *buffer) ToFlatData(flat any) error {
	if b.bytes == nil {
		return errors.New("the buffer was freed")
	}
	copy(dtypes.UnsafeByteSliceFromAny(flat), b.bytes)
	return nil
}

func allocate(size int) []byte { return make([]byte, size, size+slack) }

func cloneFlat(flat any) []byte {
	bytes := dtypes.UnsafeByteSliceFromAny(flat)
	return append(allocate(len(bytes))[:0], bytes...)
}

// floats views bytes, and the slack behind them, as float32.
func floats(bytes []byte) []float32 {
	return unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(bytes))), cap(bytes)/4)[:len(bytes)/4]
}
