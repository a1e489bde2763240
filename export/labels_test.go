package export

import (
	"slices"
	"testing"

	onnx "github.com/gomlx/compute-onnx/support/protos"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/currimae/currimae/models/bundle"
	"github.com/currimae/currimae/training/phantom"
	"github.com/currimae/currimae/training/trainer"
)

func TestEveryFileRefusesAManifestWithOtherLabels(t *testing.T) {
	r := request(t, bundle.MultiClass, "m1", "m2")
	r.Images, r.Ensembles = trainer.InMemory(phantom.Series(12, minGateImages)), []bundle.Model{{Name: "both", Members: []string{"m1", "m2"}}}
	_, err := Write(t.Context(), r)
	require.NoError(t, err)
	exported, err := bundle.Open(r.Out)
	require.NoError(t, err)
	require.Len(t, exported.SHA256, 7)
	for name := range exported.SHA256 {
		file, err := exported.Read(name)
		require.NoError(t, err)
		var model onnx.ModelProto
		require.NoError(t, proto.Unmarshal(file, &model))
		require.Len(t, model.MetadataProps, 1, name)
		require.Equal(t, bundle.LabelsKey, model.MetadataProps[0].Key)
		require.JSONEq(t, `{"task": "multiclass", "classes": ["a", "b", "c"]}`, model.MetadataProps[0].Value)
	}
	for _, edit := range []func(*bundle.Manifest){
		func(m *bundle.Manifest) { slices.Reverse(m.Classes) },
		func(m *bundle.Manifest) { m.Task = bundle.MultiLabel },
	} {
		dir := t.TempDir()
		_, err := exported.Amend(dir, bundle.Amendment{Manifest: edit})
		require.NoError(t, err)
		edited, err := bundle.Open(dir)
		require.NoError(t, err)
		for name := range edited.SHA256 {
			_, err := edited.Read(name)
			require.ErrorContains(t, err, "was exported for")
		}
	}
}
