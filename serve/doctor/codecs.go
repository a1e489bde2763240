package doctor

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"image/png"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/currimae/currimae/dicomio"
)

// samples are from dicomio/testdata, each with the picture that Python makes of it.
//
//go:embed samples
var samples embed.FS

// Each sample is of a kind that only a C library decodes, and so goes through a worker process.
var codecs = []struct{ name, library, sample string }{
	{"JPEG", "libjpeg", "jpeg-baseline.dcm"},
	{"JPEG-LS", "libcharls", "rgb-jpeg-ls.dcm"},
	{"JPEG 2000", "libopenjp2", "jpeg2000.dcm"},
	{"HTJ2K", "libopenjp2", "htj2k.dcm"},
	{"PNG", "libdeflate", "grey.png"},
}

func (r *report) checkCodecs(ctx context.Context) {
	for _, codec := range codecs {
		r.need(codec.name, decode(ctx, codec.sample, codec.sample+".want.png"), loadedFrom(codec.library))
	}
}

func decode(ctx context.Context, sample, picture string) error {
	data, dataErr := samples.ReadFile("samples/" + sample)
	expected, expectedErr := samples.ReadFile("samples/" + picture)
	want, wantErr := png.Decode(bytes.NewReader(expected))
	file, fileErr := dicomio.Open(data)
	if err := cmp.Or(dataErr, expectedErr, wantErr, fileErr); err != nil {
		return err
	}
	shown, err := file.Display(ctx, 0)
	if err == nil && !reflect.DeepEqual(shown, want) {
		return errors.New("the library decodes a known file to other pixels")
	}
	return err
}

// loadedFrom tells the archive's copy of a library from the system's.
func loadedFrom(library string) string {
	if self, err := procfs.Self(); err == nil {
		mappings, _ := self.ProcMaps() // the name alone will do
		for _, mapping := range mappings {
			if strings.HasPrefix(filepath.Base(mapping.Pathname), library+".so") {
				return mapping.Pathname
			}
		}
	}
	return library
}
