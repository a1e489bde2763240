package main

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"fmt"
	"image"
	"maps"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/currimae/currimae/dicomio/dicomwrite"
	"github.com/currimae/currimae/dicomio/dimse"
	"github.com/currimae/currimae/dicomio/stow"
	"github.com/currimae/currimae/serve/gateway"
	"github.com/currimae/currimae/training/phantom"
)

const (
	predict = "/v1/models/default/predict"
	pause   = 300 * time.Millisecond
	// tolerance is how far the load may move a score.
	tolerance = 1e-4
)

type frames []struct {
	Scores map[string]float64 `json:"scores"`
}

// known is a file, and what the idle server made of it.
type known struct {
	path    string
	content []byte
	frames  frames
}

type traffic struct {
	http, dicom string
	files       []known
	picture     *image.Gray

	actions, checked, stored atomic.Int64
}

func (t *traffic) learn(paths []string) error {
	t.picture = phantom.Series(256, 1)[0]
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		scored, err := t.post("", content)
		if err != nil {
			return err
		}
		t.files = append(t.files, known{path, content, scored})
	}
	return nil
}

// post fails on any fault of the server. A file that is refused has no frames.
func (t *traffic) post(query string, content []byte) (frames, error) {
	response, err := http.Post("http://"+t.http+predict+query, "", bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusInternalServerError {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	var reply struct {
		Results frames `json:"results"`
	}
	err = json.UnmarshalRead(response.Body, &reply)
	return reply.Results, err
}

// send is one client.
func (t *traffic) send(ctx context.Context, seed uint64) error {
	random := rand.New(rand.NewPCG(seed, 0))
	return every(ctx, pause, func() (err error) {
		file, number := t.files[random.IntN(len(t.files))], t.actions.Add(1)
		switch random.IntN(10) {
		case 0:
			_, err = t.post("", file.content[:random.IntN(len(file.content))])
		case 1:
			damaged := slices.Clone(file.content)
			damaged[random.IntN(len(damaged))] ^= 0xff
			_, err = t.post("", damaged)
		case 2: // during the upload, or while it is scored
			head := fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", predict, len(file.content))
			err = hangUp(t.http, append(head, file.content[:len(file.content)>>random.IntN(2)]...))
		case 3:
			err = hangUp(t.dicom, file.content[:min(len(file.content), 300)])
		case 4:
			err = t.store(number)
		case 5:
			err = t.check("?attention=true&picture=128", file)
		default:
			err = t.check("", file)
		}
		return err
	})
}

func (t *traffic) check(query string, file known) error {
	scored, err := t.post(query, file.content)
	same := len(scored) == len(file.frames)
	for index := 0; index < len(scored) && same; index++ {
		same = maps.EqualFunc(scored[index].Scores, file.frames[index].Scores, func(a, b float64) bool { return math.Abs(a-b) <= tolerance })
		t.checked.Add(1)
	}
	if err == nil && !same {
		return fmt.Errorf("%s got %v, and %v from the idle server", file.path, scored, file.frames)
	}
	return err
}

func (t *traffic) store(number int64) error {
	instance, err := dicomwrite.Header{InstanceUID: dicomwrite.UID(fmt.Sprint(number))}.Radiograph(dicomwrite.Monochrome2, t.picture)
	if err != nil {
		return err
	}
	send := stow.Destination{URL: "http://" + t.http + "/dicom-web"}.Send
	if t.stored.Add(1)%2 == 0 {
		send = dimse.Destination{Address: t.dicom, CalledAE: gateway.DefaultAETitle, CallingAE: "SOAK"}.Send
	}
	return send(context.Background(), instance)
}

func hangUp(address string, said []byte) error {
	connection, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	_, _ = connection.Write(said) // the server may hang up first
	return connection.Close()
}
