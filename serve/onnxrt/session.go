package onnxrt

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"sync"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/currimae/currimae/models/bundle"
)

// ErrClosed is returned by a session after Close.
var ErrClosed = errors.New("the ONNX Runtime session is closed")

// Session is one loaded ONNX file of a bundle. Any number of goroutines may use it at once.
type Session struct {
	// inUse keeps Close from freeing the session under a run, which would crash the process.
	inUse   sync.RWMutex
	session *ort.DynamicAdvancedSession
	outputs []string
}

// Outputs has a row for each image of a batch. The values are as the network gave them, NaN included.
type Outputs struct {
	Scores []float32
	// Attention is empty if the network has none. The runtime computes it whether or not it is fetched.
	Attention []float32
}

// Row picks one image out of a batch.
func (o Outputs) Row(row, batch int) Outputs {
	of := func(values []float32) []float32 { return values[row*len(values)/batch : (row+1)*len(values)/batch] }
	return Outputs{Scores: of(o.Scores), Attention: of(o.Attention)}
}

// Open loads the ONNX file at path.
func Open(path string, options Options) (*Session, error) {
	model, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return OpenBytes(model, options)
}

// OpenBytes loads the content of an ONNX file, and keeps no reference to it.
func OpenBytes(model []byte, options Options) (*Session, error) {
	settings, err := options.settings()
	if err != nil {
		return nil, err
	}
	defer release(settings)
	outputs := []string{bundle.OutputScores}
	if offers(model, bundle.OutputAttention) {
		outputs = append(outputs, bundle.OutputAttention)
	}
	session, err := ort.NewDynamicAdvancedSessionWithONNXData(model, []string{bundle.InputImage}, outputs, settings)
	if err != nil {
		return nil, oneLine(err)
	}
	return &Session{session: session, outputs: outputs}, nil
}

// Scores is Run for callers that want nothing else.
func (s *Session) Scores(ctx context.Context, images []float32, batch int) ([]float32, error) {
	outputs, err := s.Run(ctx, images, batch)
	return outputs.Scores, err
}

// Run takes batch square images, laid end to end. It stops early if ctx ends.
func (s *Session) Run(ctx context.Context, images []float32, batch int) (Outputs, error) {
	side := int(math.Sqrt(float64(len(images) / max(1, batch))))
	if batch < 1 || side < 1 || batch*side*side != len(images) {
		return Outputs{}, fmt.Errorf("%d values are not %d square images", len(images), batch)
	}
	input, err := ort.NewTensor(ort.NewShape(int64(batch), 1, int64(side), int64(side)), images)
	if err != nil {
		return Outputs{}, err
	}
	defer release(input)
	values, err := s.run(ctx, input)
	if err != nil {
		return Outputs{}, err
	}
	for _, value := range values {
		defer release(value)
	}
	var outputs Outputs
	if outputs.Scores = floats(values[0], batch, 2); outputs.Scores == nil {
		return Outputs{}, fmt.Errorf("the output %q must be float32 [%d,classes], and has the shape %v", bundle.OutputScores, batch, values[0].GetShape())
	}
	if len(values) > 1 {
		outputs.Attention = floats(values[1], batch, 3)
	}
	return outputs, nil
}

// floats returns Go's memory, which outlives the tensor, or nil for a tensor of another type or shape.
func floats(value ort.Value, batch, axes int) []float32 {
	tensor, isFloat := value.(*ort.Tensor[float32])
	if shape := value.GetShape(); !isFloat || len(shape) != axes || shape[0] != int64(batch) {
		return nil
	}
	return tensor.GetData()
}

func (s *Session) run(ctx context.Context, input ort.Value) ([]ort.Value, error) {
	s.inUse.RLock()
	defer s.inUse.RUnlock()
	if s.session == nil {
		return nil, ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	control, err := ort.NewRunOptions()
	if err != nil {
		return nil, err
	}
	defer release(control)
	terminated := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(terminated)
		_ = control.Terminate() // at worst the run goes on to its end
	})
	outputs := make([]ort.Value, len(s.outputs))
	err = s.session.RunWithOptions([]ort.Value{input}, outputs, control)
	if !stop() {
		<-terminated // control must outlive the call that uses it
		if err != nil {
			return nil, ctx.Err()
		}
	}
	return outputs, oneLine(err)
}

// Close waits for the runs in progress and frees the session.
func (s *Session) Close() error {
	s.inUse.Lock()
	defer s.inUse.Unlock()
	if s.session == nil {
		return nil
	}
	session := s.session
	s.session = nil
	return session.Destroy()
}
