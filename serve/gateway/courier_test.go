package gateway

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/dimse"
	"github.com/currimae/currimae/serve/servetest"
	"github.com/currimae/currimae/serve/spool"
)

// owe makes results that hold content due at a destination.
func owe(t *testing.T, g *Gateway, destination, content string) {
	arrival, err := g.spool.Receive(strings.NewReader("")) // the answer gives its room back
	require.NoError(t, err)
	require.NoError(t, g.spool.Answer(spool.Instance{ID: arrival.ID, Path: arrival.Path()}, content, [][]byte{[]byte(content)}, []string{destination}))
	synctest.Wait()
}

// failBad makes a destination fail the results that start with "bad".
func failBad(pacs *inbox, failure error) {
	pacs.answer = func(report []byte) error {
		if bytes.HasPrefix(report, []byte("bad")) {
			return failure
		}
		return nil
	}
}

func TestAResultThatKeepsFailingHoldsUpNoOther(t *testing.T) {
	withGateway(t, func(t *testing.T, g *Gateway, pacs *inbox) {
		failBad(pacs, errors.New("HTTP 500"))
		owe(t, g, "results", "bad")
		for count := range 20 {
			time.Sleep(time.Minute)
			owe(t, g, "results", fmt.Sprint("sound ", count))
			require.Len(t, pacs.reports, count+1)
		}
		assert.Equal(t, 1, g.spool.Depths()[spool.Due].Count)
	})
}

func TestAStudyThatTheDestinationFailsHoldsUpNoOther(t *testing.T) {
	withGateway(t, func(t *testing.T, g *Gateway, pacs *inbox) {
		failBad(pacs, dimse.ProcessingFailure.Err())
		for slice := range 20 {
			owe(t, g, "results", fmt.Sprint("bad ", slice))
		}
		owe(t, g, "results", "sound")
		assert.Len(t, pacs.reports, 1)
	})
}

func TestNewFailuresDoNotPutOffTheRetries(t *testing.T) {
	withGateway(t, func(t *testing.T, g *Gateway, pacs *inbox) {
		var failedOnce atomic.Bool
		pacs.answer = func(report []byte) error {
			if bytes.HasPrefix(report, []byte("bad")) || !failedOnce.Swap(true) {
				return dimse.ProcessingFailure.Err()
			}
			return nil
		}
		for count := range 200 {
			if count == 20 {
				owe(t, g, "results", "unlucky")
			}
			owe(t, g, "results", fmt.Sprint("bad ", count))
			time.Sleep(5 * time.Second)
		}
		synctest.Wait()
		assert.Len(t, pacs.reports, 1, "its turn comes after 20 others, each with a pause of up to 30 s")
	})
}

func TestADestinationThatIsDownIsBackedOffAndLosesNothing(t *testing.T) {
	for _, failure := range []error{errDown, dimse.OutOfResources.Err()} {
		withGateway(t, func(t *testing.T, g *Gateway, pacs *inbox) {
			var tries atomic.Int32
			var up atomic.Bool
			pacs.answer = func([]byte) error {
				if tries.Add(1); up.Load() {
					return nil
				}
				return failure
			}
			const owed = 40
			for count := range owed {
				owe(t, g, "results", fmt.Sprint(count))
			}
			assert.EqualValues(t, 1, tries.Load())
			time.Sleep(time.Hour)
			assert.InDelta(t, time.Hour/longestPause, tries.Load(), 40)
			up.Store(true)
			time.Sleep(2 * time.Minute)
			assert.Zero(t, g.spool.Depths()[spool.Due].Count)
			assert.Len(t, pacs.reports, owed)
		})
	}
}

func TestADeadDestinationLeavesRoomToRoutesThatDoNotNeedIt(t *testing.T) {
	both := oneOrMore{"results", "dead"}
	for name, test := range map[string]struct {
		otherTo oneOrMore
		want    dimse.Status
	}{"a route does without it": {oneOrMore{"results"}, dimse.OutOfResources}, "every route needs it": {both, dimse.Success}} {
		config := Config{SpoolSize: 8 * spool.ResultRoom, Destinations: map[string]Destination{"dead": {URL: "dicom://PACS@127.0.0.1:1"}},
			Routes: []Route{{Modality: oneOrMore{"OPT"}, To: both}, {CalledAE: "OTHER", Modality: oneOrMore{"OPT"}, To: test.otherTo}}}
		withConfig(t, config, func(t *testing.T, g *Gateway, pacs *inbox) {
			send := func(calledAE string) dimse.Status {
				defer synctest.Wait()
				return g.receive(t.Context(), g.options.Log, offer{calledAE: calledAE, file: bytes.NewReader(servetest.DICOM(t, 1))}).Status
			}
			owe(t, g, "dead", strings.Repeat("a", 5*spool.ResultRoom))
			require.Equal(t, dimse.Success, send(DefaultAETitle), name)
			owe(t, g, "dead", strings.Repeat("b", spool.ResultRoom))
			assert.Equal(t, test.want, send(DefaultAETitle), name)
			pacs.reports = nil
			assert.Equal(t, dimse.Success, send("OTHER"), name)
			assert.Len(t, pacs.reports, 1, name)
		})
	}
}
