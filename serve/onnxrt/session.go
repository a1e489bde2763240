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
	session, err := ort.NewDynamicAdvancedSessionWithONNXData(model,
		[]string{bundle.InputImage}, []string{bundle.OutputScores}, settings)
	if err != nil {
		return nil, oneLine(err)
	}
	return &Session{session: session}, nil
}

// Scores runs batch square images, laid end to end, and returns a row of scores for each.
// It stops early if ctx ends. The values are as the network gave them, NaN included.
func (s *Session) Scores(ctx context.Context, images []float32, batch int) ([]float32, error) {
	side := int(math.Sqrt(float64(len(images) / max(1, batch))))
	if batch < 1 || side < 1 || batch*side*side != len(images) {
		return nil, fmt.Errorf("%d values are not %d square images", len(images), batch)
	}
	input, err := ort.NewTensor(ort.NewShape(int64(batch), 1, int64(side), int64(side)), images)
	if err != nil {
		return nil, err
	}
	defer release(input)
	output, err := s.run(ctx, input)
	if err != nil {
		return nil, err
	}
	defer release(output)
	scores, isFloat := output.(*ort.Tensor[float32])
	if shape := output.GetShape(); !isFloat || len(shape) != 2 || shape[0] != int64(batch) {
		return nil, fmt.Errorf("the output %q must be float32 [%d,classes], and has the shape %v", bundle.OutputScores, batch, shape)
	}
	return scores.GetData(), nil // Go's memory, which outlives the tensor
}

func (s *Session) run(ctx context.Context, input ort.Value) (ort.Value, error) {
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
	outputs := []ort.Value{nil}
	err = s.session.RunWithOptions([]ort.Value{input}, outputs, control)
	if !stop() {
		<-terminated // control must outlive the call that uses it
		if err != nil {
			return nil, ctx.Err()
		}
	}
	return outputs[0], oneLine(err)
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
