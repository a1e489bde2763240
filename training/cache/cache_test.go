package cache

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/phantom"
)

var views = []dataset.View{
	dataset.Square(32), dataset.Shrunk(32), dataset.AsServed(dicomio.Preprocess{Size: 32, Resize: 36}), dataset.AsServed(dicomio.Preprocess{Size: 32, Resize: 40}),
}

// fixture is some files, and a cache for which they are old enough to be remembered.
func fixture(t *testing.T) (*Cache, []string) {
	data := t.TempDir()
	require.NoError(t, phantom.WriteSet(data, 48, 12))
	paths, err := filepath.Glob(data + "/images/*")
	require.NoError(t, err)
	c, err := New(t.TempDir(), io.Discard)
	require.NoError(t, err)
	c.now = func() time.Time { return time.Now().Add(time.Hour) }
	return c, paths
}

func add(ctx context.Context, c *Cache, paths []string) ([]File, error) {
	group := &Group{Name: "test", Paths: paths, Views: views}
	files, err := c.Add(ctx, group)
	return files[group], err
}

// requireTrue adds the files, compares the cache with what they hold, and reports whether any was read.
func requireTrue(t *testing.T, c *Cache, paths []string) bool {
	var bar bytes.Buffer
	c.progress = &bar
	files, err := add(t.Context(), c, paths)
	require.NoError(t, err)
	digests, err := dataset.Digests(t.Context(), paths)
	require.NoError(t, err)
	labels := make([][]bool, len(paths))
	for i, file := range files {
		require.Equal(t, File{Digest: digests[i]}, file)
		labels[i] = []bool{i%2 == 0, i%3 == 0}
	}
	for _, view := range views {
		want, err := dataset.Decode(t.Context(), paths, view, io.Discard)
		require.NoError(t, err)
		set, err := c.Open(view, digests, labels)
		require.NoError(t, err)
		require.Equal(t, len(paths), set.Len())
		for i := range want {
			got, err := set.Image(i)
			require.NoError(t, err)
			require.Equal(t, want[i], got)
			require.Equal(t, labels[i], set.Labels(i))
		}
		set.Close()
	}
	return bar.Len() > 0
}

func (c *Cache) pixelBytes(t *testing.T) int {
	info, err := os.Stat(filepath.Join(c.dir, views[0].Name+".pixels"))
	require.NoError(t, err)
	return int(info.Size())
}

func TestAnImageIsDecodedOnceWhereverItLies(t *testing.T) {
	c, paths := fixture(t)
	require.True(t, requireTrue(t, c, paths[:5]))
	require.True(t, requireTrue(t, c, paths))
	require.False(t, requireTrue(t, c, paths), "unchanged files are not read")

	moved := paths[0] + ".moved"
	require.NoError(t, os.Rename(paths[0], moved))
	c.freeBytes = func(string) (uint64, error) { return 0, nil }
	requireTrue(t, c, []string{moved, moved})
	require.Equal(t, 12*32*32, c.pixelBytes(t))

	entries, err := os.ReadDir(c.dir)
	require.NoError(t, err)
	require.Len(t, entries, 2+2*len(views))
	for _, entry := range entries {
		info, err := entry.Info()
		require.NoError(t, err)
		require.Equal(t, os.FileMode(0o600), info.Mode(), entry.Name())
	}
}

func TestAChangeThatKeepsTheSizeAndDateIsSeen(t *testing.T) {
	c, paths := fixture(t)
	rewrite := func(with string) source {
		data, err := os.ReadFile(with)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(paths[0], append(data, make([]byte, 4000-len(data))...), 0o644))
		require.NoError(t, os.Chtimes(paths[0], time.Unix(1, 0), time.Unix(1, 0)))
		file, err := describe(paths[0])
		require.NoError(t, err)
		return file
	}
	before := rewrite(paths[1])
	c.now = func() time.Time { return before.changed }
	requireTrue(t, c, paths[:1])
	require.True(t, requireTrue(t, c, paths[:1]), "a file that was just written is not taken on trust")

	c.now = func() time.Time { return before.changed.Add(time.Hour) }
	requireTrue(t, c, paths[:1])
	for rewrite(paths[2]).changed.Equal(before.changed) {
		time.Sleep(time.Millisecond)
	}
	require.True(t, requireTrue(t, c, paths[:1]))
}

// Files cut short are also what a kill or a full disk leaves.
func TestAnyDamageIsRepaired(t *testing.T) {
	c, paths := fixture(t)
	rng := rand.New(rand.NewPCG(1, 1))
	requireTrue(t, c, paths)
	for round := range 36 {
		path := filepath.Join(c.dir, []string{ledgerName, views[0].Name + ".index", views[0].Name + ".pixels"}[round%3])
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		switch at := rng.IntN(len(data)); round / 3 % 4 {
		case 0:
			data = data[:at]
		case 1:
			clear(data[at:])
		case 2:
			for range 8 {
				data[rng.IntN(len(data))] ^= 1 << rng.IntN(8)
			}
		case 3:
			data = nil
		}
		require.NoError(t, os.WriteFile(path, data, 0o600))
		requireTrue(t, c, paths)
		require.False(t, requireTrue(t, c, paths), "the repair lasts")
	}
}

func TestDamageUnderAMappingIsAnError(t *testing.T) {
	c, paths := fixture(t)
	files, err := add(t.Context(), c, paths)
	require.NoError(t, err)
	set, err := c.Open(views[0], []string{files[11].Digest}, nil)
	require.NoError(t, err)
	defer set.Close()
	for _, content := range [][]byte{make([]byte, c.pixelBytes(t)), nil} {
		require.NoError(t, os.WriteFile(set.name, content, 0o600))
		_, err = set.Image(0)
		require.ErrorContains(t, err, "was damaged")
	}
}

func TestSeveralUsersAtOnceDecodeEachImageOnce(t *testing.T) {
	c, paths := fixture(t)
	var users errgroup.Group
	for first := range 6 {
		users.Go(func() error {
			_, err := add(t.Context(), c, paths[first:])
			return err
		})
	}
	require.NoError(t, users.Wait())
	require.False(t, requireTrue(t, c, paths))
	require.Equal(t, 12*32*32, c.pixelBytes(t))
}

func TestRoomIsCheckedBeforeWriting(t *testing.T) {
	c, paths := fixture(t)
	c.freeBytes = func(string) (uint64, error) { return 48 << 10, nil }
	_, err := add(t.Context(), c, paths)
	require.ErrorContains(t, err, "the images need about 54 KiB")
	require.Zero(t, c.pixelBytes(t))
}

func TestOneFileInAHundredMayBeUnreadable(t *testing.T) {
	c, paths := fixture(t)
	require.NoError(t, os.Truncate(paths[0], 60))
	require.NoError(t, os.Remove(paths[1]))
	paths = append(paths, slices.Repeat(paths[2:3], 89)...)
	files, err := add(t.Context(), c, paths)
	require.NoError(t, err)
	for i, file := range files {
		require.Equal(t, i < 2, file.Skipped)
	}
	_, err = add(t.Context(), c, paths[:100])
	require.ErrorContains(t, err, "more than 1 of the 100 test images cannot be read, such as "+filepath.Dir(paths[0]))
}
