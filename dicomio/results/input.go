// Package results makes the two DICOM objects that carry a model's scores back into a study:
// a structured report (PS3.16 TID 1500) and a Secondary Capture.
package results

import (
	"errors"
	"fmt"
	"image"
	"strings"
	"time"
)

// Input is what the results say: the scores of Frames, or the reason why there are none.
type Input struct {
	Model   Model
	Classes []string
	// Softmax says that the classes exclude each other.
	Softmax bool
	// Thresholds holds only those that the operator set or tuned. No other class is ever a finding.
	Thresholds map[string]float32
	// Codes may give classes a standard code. The others get a private one.
	Codes  map[string]Code
	Frames []Frame
	// PixelHash is a digest, as text or bytes, of the model's input for all frames. Unlike one of the
	// file it survives lossless transcoding. It may be empty where the pixels could not be read.
	PixelHash string
	// NotScored is the reason for having no scores, in words for a clinician. It overrides any in Frames.
	NotScored string
	// Comprehensive3D chooses that class for the report, in place of Comprehensive SR.
	Comprehensive3D bool
	Time            time.Time
}

// Model says what made the scores.
type Model struct {
	Name                      string
	Members                   []string
	Precision                 string
	BundleVersion, BundleHash string
	SoftwareVersion           string
}

// Frame holds the scores of one frame, in the order of the classes.
type Frame struct {
	// Index counts from 0. The results count from 1, as DICOM does.
	Index int
	// Box is the part of the display image that the model saw.
	Box    image.Rectangle
	Scores []float32
}

// Code is a concept of a coding scheme, such as SCT or RADLEX.
type Code struct{ Scheme, Value, Meaning string }

// Validate reports what keeps a code from being written.
func (c Code) Validate() error {
	switch {
	case strings.TrimSpace(c.Scheme) == "" || len(c.Scheme) > maxShort || !isPlain(c.Scheme):
		return fmt.Errorf("a code's scheme must be 1 to %d ASCII characters with no backslash, such as SCT or RADLEX", maxShort)
	case strings.TrimSpace(c.Value) == "" || !isPlain(c.Value):
		return errors.New("a code needs a value of ASCII characters with no backslash")
	case strings.TrimSpace(c.Meaning) == "":
		return errors.New("a code needs a meaning")
	}
	return nil
}

// Picture is what the capture shows. The zero value is no picture.
type Picture struct {
	// Gray is the whole of the frame that ShownFrame names, best at PictureSize.
	Gray *image.Gray
	// Display is the size of the display image, to which boxes refer.
	Display image.Point
	// Attention is that frame's square grid, row by row, or nil for no overlay.
	Attention []float32
}

// Object is a finished result.
type Object struct {
	SOPClassUID, SOPInstanceUID, SeriesUID string
	// Content is a Part 10 file in explicit little endian.
	Content []byte
}

// Build makes the report and the capture for a source.
func Build(source *Source, in Input, picture Picture) (report, capture Object, err error) {
	if err := errors.Join(source.CheckUIDs(), in.validate()); err != nil {
		return Object{}, Object{}, err
	}
	r := &result{Input: in, source: source, scores: in.Combine(), identity: identity(source, in), frameCount: source.frames}
	for _, frame := range in.Frames {
		r.frameCount = max(r.frameCount, frame.Index+1)
	}
	if report, err = r.report(); err != nil {
		return Object{}, Object{}, err
	}
	if capture, err = r.capture(picture); err != nil {
		return Object{}, Object{}, err
	}
	return report, capture, nil
}

// result is what both objects are made from.
type result struct {
	Input
	source   *Source
	scores   []Score
	identity string
	// frameCount is that of the source, whether or not all were scored.
	frameCount int
}

func (in Input) scored() bool { return in.NotScored == "" }

func (in Input) validate() error {
	switch {
	case in.Time.IsZero():
		return errors.New("a result needs its time")
	case !in.scored():
		return nil
	case in.Model.Name == "" || in.Model.BundleHash == "" || in.PixelHash == "":
		return errors.New("scores need the model's name, the bundle's hash and the hash of the pixels")
	case len(in.Frames) == 0 || len(in.Classes) == 0:
		return errors.New("a result needs scores, or the reason why there are none")
	}
	for _, class := range in.Classes {
		if code, given := in.Codes[class]; given && code.Validate() != nil {
			return fmt.Errorf("class %q: %w", class, code.Validate())
		}
	}
	for _, frame := range in.Frames {
		if frame.Index < 0 || len(frame.Scores) != len(in.Classes) {
			return fmt.Errorf("frame %d has %d scores for %d classes", frame.Index, len(frame.Scores), len(in.Classes))
		}
		for _, score := range frame.Scores {
			if !(score >= 0 && score <= 1) {
				return fmt.Errorf("frame %d has a score that is not from 0 to 1", frame.Index)
			}
		}
	}
	return nil
}
