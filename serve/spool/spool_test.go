package spool_test

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/serve/spool"
)

const roomy = 100 * spool.ResultRoom

var both = []string{"a", "b"}

func open(t *testing.T, dir string, limit int64, destinations ...string) *spool.Spool {
	s, err := spool.Open(dir, limit, destinations)
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func keep(s *spool.Spool, content io.Reader) error {
	arrival, err := s.Receive(content)
	if err != nil {
		return err
	}
	defer arrival.Close()
	return arrival.Keep("MY/AE.1")
}

// answer takes an instance through to results that hold text.
func answer(t *testing.T, s *spool.Spool, identity, text string, destinations ...string) {
	require.NoError(t, keep(s, strings.NewReader("instance")))
	instance, _ := s.NextInstance(t.Context())
	require.NoError(t, s.Answer(instance, identity, [][]byte{[]byte(text), []byte("capture")}, destinations))
}

func next(t *testing.T, s *spool.Spool, destination, wantText string) spool.Delivery {
	require.Positive(t, s.Depths()[spool.Due].Count)
	delivery, _ := s.NextDelivery(t.Context(), destination)
	objects, err := delivery.Objects()
	require.NoError(t, err)
	require.Equal(t, [][]byte{[]byte(wantText), []byte("capture")}, objects)
	return delivery
}

// files lists what a spool holds besides its own two files.
func files(t *testing.T, dir string) []string {
	found, err := filepath.Glob(filepath.Join(dir, "*", "*"))
	require.NoError(t, err)
	return found
}

func depths(s *spool.Spool) []int {
	d := s.Depths()
	return []int{d[spool.Received].Count, d[spool.Due].Count, d[spool.Parked].Count}
}

func TestResultsStayUntilEveryDestinationHasThem(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, roomy, both...)
	answer(t, s, "one", "first", both...)
	for _, path := range files(t, dir) {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, fs.FileMode(0o600), info.Mode())
	}
	require.NoError(t, next(t, s, "a", "first").Done())
	answer(t, s, "one", "a duplicate", both...)
	assert.Equal(t, []int{0, 2, 0}, depths(s))
	require.NoError(t, s.Close())

	s = open(t, dir, roomy, both...)
	require.NoError(t, next(t, s, "a", "first").Done())
	require.NoError(t, next(t, s, "b", "first").Done())
	assert.Empty(t, files(t, dir))
	assert.Zero(t, s.Bytes())
}

func TestAStartMendsWhatAKillLeft(t *testing.T) {
	for name, test := range map[string]struct {
		lost []string
		want []int
	}{
		"before the archive":         {[]string{"results/*.tar"}, []int{1, 0, 0}},
		"before the instance went":   {nil, []int{0, 2, 0}},
		"after the last ticket":      {[]string{"instances/*", "results/*.due.*"}, []int{0, 0, 0}},
		"between the two deliveries": {[]string{"instances/*", "results/*.due.a"}, []int{0, 1, 0}},
	} {
		dir := t.TempDir()
		s := open(t, dir, roomy, both...)
		_, err := s.Receive(strings.NewReader("never acknowledged"))
		require.NoError(t, err)
		require.NoError(t, keep(s, strings.NewReader("instance")))
		instance, _ := s.NextInstance(t.Context())
		require.NoError(t, s.Answer(instance, "one", [][]byte{[]byte("report")}, both))
		require.NoError(t, os.WriteFile(instance.Path, []byte("instance"), 0o600))
		for _, pattern := range test.lost {
			paths, _ := filepath.Glob(filepath.Join(dir, pattern))
			for _, path := range paths {
				require.NoError(t, os.Remove(path))
			}
		}
		require.NoError(t, s.Close())

		s = open(t, dir, roomy, both...)
		require.Equal(t, test.want, depths(s), name)
		assert.Len(t, files(t, dir), test.want[0]+test.want[1]+min(test.want[1], 1), name)
		if test.want[0] == 1 {
			again, _ := s.NextInstance(t.Context())
			assert.Equal(t, instance, again)
		}
	}
}

func TestAFullSpoolRefusesAndStillDrains(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, 2*spool.ResultRoom, "a")
	assert.ErrorIs(t, keep(s, bytes.NewReader(make([]byte, 2*spool.ResultRoom+1))), spool.ErrFull)
	assert.ErrorIs(t, keep(s, io.MultiReader(strings.NewReader("cut"), iotest.ErrReader(io.ErrUnexpectedEOF))), io.ErrUnexpectedEOF)
	assert.Empty(t, files(t, dir))

	require.NoError(t, keep(s, strings.NewReader("instance")))
	require.NoError(t, keep(s, strings.NewReader("instance")))
	assert.ErrorIs(t, keep(s, strings.NewReader("instance")), spool.ErrFull)
	for _, identity := range both {
		instance, _ := s.NextInstance(t.Context())
		require.NoError(t, s.Answer(instance, identity, [][]byte{[]byte("report"), []byte("capture")}, []string{"a"}))
		require.NoError(t, next(t, s, "a", "report").Done())
	}
	assert.NoError(t, keep(s, strings.NewReader("instance")))
}

func TestWhatFailsGoesBehindTheRest(t *testing.T) {
	s := open(t, t.TempDir(), roomy, "a")
	answer(t, s, "one", "first", "a")
	next(t, s, "a", "first").Retry(0)
	answer(t, s, "two", "second", "a")
	next(t, s, "a", "second")
	next(t, s, "a", "first")
}

func TestAnOperatorResendsAndDrops(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, roomy, "gone", "a")
	answer(t, s, "one", "first", "a")
	answer(t, s, "two", "second", "gone")
	answer(t, s, "three", "third", "gone")
	require.NoError(t, next(t, s, "a", "first").Park("refused"))
	require.NoError(t, s.Close())
	s = open(t, dir, roomy, "a")
	entries, err := spool.List(dir)
	require.NoError(t, err)
	require.Len(t, entries, 3)
	assert.Equal(t, []string{"refused", "the destination is not configured"}, []string{entries[0].Reason, entries[1].Reason})

	_, err = spool.Resend(dir, []string{string(entries[0].ID), "typo"}, "")
	assert.ErrorContains(t, err, `"typo"`)
	count, err := spool.Resend(dir, []string{string(entries[0].ID), string(entries[1].ID)}, "a")
	require.NoError(t, err)
	assert.Equal(t, 2, count)
	_, err = spool.Drop(dir, nil)
	require.NoError(t, err)
	require.NoError(t, s.Refresh())
	assert.Equal(t, []int{0, 2, 0}, depths(s))
	require.NoError(t, next(t, s, "a", "first").Done())
	require.NoError(t, next(t, s, "a", "second").Park("refused"))
	require.NoError(t, s.Close())

	_, err = spool.Drop(dir, nil)
	require.NoError(t, err)
	assert.Empty(t, files(t, dir), "dropped with no gateway running")
}

func TestDamagedResultsAreNeverSentAndADuplicateReplacesThem(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, roomy, "a")
	answer(t, s, "one", "0.123", "a")
	delivery := next(t, s, "a", "0.123")
	paths, _ := filepath.Glob(filepath.Join(dir, "results", "*.tar"))
	sound, err := os.ReadFile(paths[0])
	require.NoError(t, err)
	for _, damaged := range [][]byte{bytes.Replace(sound, []byte("0.123"), []byte("0.923"), 1), sound[:1024], sound[:514], nil} {
		require.NoError(t, os.WriteFile(paths[0], damaged, 0o600))
		_, err := delivery.Objects()
		assert.ErrorIs(t, err, spool.ErrDamaged)
	}
	require.NoError(t, delivery.Park("damaged"))
	again := strings.Repeat("0.123", 200)
	answer(t, s, "one", again, "a")
	require.NoError(t, next(t, s, "a", again).Done())
	assert.Empty(t, files(t, dir))
	assert.Zero(t, s.Bytes())
}

func TestOpenRefusesFoldersThatAreNotItsToUse(t *testing.T) {
	taken, foreign, newer := t.TempDir(), t.TempDir(), t.TempDir()
	open(t, taken, roomy)
	require.NoError(t, os.WriteFile(filepath.Join(foreign, "notes.txt"), nil, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(newer, "format"), []byte("currimae spool 2\n"), 0o600))
	for dir, cause := range map[string]string{taken: "another gateway", foreign: "not a spool", newer: "upgrade"} {
		_, err := spool.Open(dir, roomy, nil)
		assert.ErrorContains(t, err, cause)
	}
}

func TestTheEndWaitsForNoPause(t *testing.T) {
	s := open(t, t.TempDir(), roomy, "a")
	answer(t, s, "one", "first", "a")
	next(t, s, "a", "first").Retry(time.Hour)
	answer(t, s, "two", "second", "a")
	s.EndDeliveries()
	require.NoError(t, next(t, s, "a", "second").Done())
	_, more := s.NextDelivery(t.Context(), "a")
	assert.False(t, more)
	assert.Equal(t, []int{0, 1, 0}, depths(s))
}
