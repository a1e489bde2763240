package serve_test

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/dicomio/dicomwrite"
	"github.com/currimae/currimae/dicomio/dimse"
	"github.com/currimae/currimae/dicomio/pacstest"
	"github.com/currimae/currimae/dicomio/stow"
	"github.com/currimae/currimae/serve"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/gateway"
	"github.com/currimae/currimae/serve/servetest"
)

const victimVariable = "CURRIMAE_TEST_VICTIM"

// TestMain turns the test program into a gateway that can be killed.
func TestMain(m *testing.M) {
	if os.Getenv(victimVariable) == "" {
		os.Exit(m.Run())
	}
	ports, err := serve.Listen(os.Args[1], os.Args[2])
	if err == nil {
		err = serve.Run(context.Background(), ports, serve.Config{
			Engine:  engine.Config{Bundles: []engine.Source{{Dir: os.Args[3]}}},
			Gateway: gateway.Config{Spool: os.Args[4], ResultsTo: os.Args[5:], WithoutPixelCheck: true},
			Log:     slog.New(slog.DiscardHandler),
		})
	}
	panic(err)
}

func TestEveryAcknowledgedInstanceHasOneReportAfterKillsAndAnOutage(t *testing.T) {
	const instances, kills, senders = 1000, 20, 4
	t.Setenv(victimVariable, "1")
	pacs, ports, spoolDir := pacstest.StartOrthanc(t, pacstest.Config{}), pacstest.FreePorts(t, 2), t.TempDir()
	web, dicom, bundleDir := pacstest.Address(ports[0]), pacstest.Address(ports[1]), servetest.Spec{}.Write(t).Bundles[0].Dir
	start := func() *exec.Cmd {
		victim := exec.CommandContext(t.Context(), os.Args[0], web, dicom, bundleDir, spoolDir, byCStore(pacs))
		victim.Stderr = os.Stderr
		require.NoError(t, victim.Start())
		return victim
	}
	kill := func(victim *exec.Cmd) {
		require.NoError(t, victim.Process.Kill())
		require.ErrorContains(t, victim.Wait(), "killed")
	}

	// Each sender tries an instance until it is acknowledged, and never after.
	var acknowledged atomic.Int64
	numbers := make(chan int, instances)
	var sending sync.WaitGroup
	for sender := range senders {
		send := stow.Destination{URL: "http://" + web + "/dicom-web"}.Send
		if sender%2 == 0 {
			send = dimse.Destination{Address: dicom, CalledAE: gateway.DefaultAETitle, CallingAE: "SENDER"}.Send
		}
		sending.Go(func() {
			for number := range numbers {
				file := instance(t, number, dicomwrite.Header{}, servetest.Picture(number+1))
				for send(t.Context(), file) != nil && t.Context().Err() == nil {
					time.Sleep(10 * time.Millisecond)
				}
				acknowledged.Add(1)
			}
		})
	}
	random := rand.New(rand.NewPCG(5, 5))
	const batch = instances / kills
	for round := range kills {
		switch round {
		case 5:
			pacs.Stop()
		case 11:
			pacs.Start()
		}
		victim := start()
		for number := range batch {
			numbers <- round*batch + number
		}
		// Half of the kills fall amid the receiving, and the others amid scoring and delivery alone.
		enough := int64(round*batch + min(batch, 1+random.IntN(2*batch)))
		servetest.Await(t, func() bool { return acknowledged.Load() >= enough })
		if enough%batch == 0 {
			time.Sleep(time.Duration(random.IntN(400)) * time.Millisecond)
		}
		kill(victim)
	}
	close(numbers)
	defer kill(start())
	sending.Wait()
	awaitEmptySpool(t, spoolDir)

	var series []struct {
		ParentStudy   string
		Instances     []string
		MainDicomTags struct{ Modality string }
	}
	pacs.GetJSON("/series?expand", &series)
	counts := map[string]map[string]int{"SR": {}, "OT": {}}
	for _, one := range series {
		counts[one.MainDicomTags.Modality][one.ParentStudy] += len(one.Instances)
	}
	assert.Len(t, counts["SR"], instances)
	assert.Len(t, counts["OT"], instances)
	assert.Len(t, pacs.Instances(), 2*instances)
}
