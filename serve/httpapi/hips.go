package httpapi

import (
	"context"
	"net/http"
	"strings"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/dicomio/landmarks"
	"github.com/currimae/currimae/serve/engine"
)

var (
	errV2Landmarks = problem{http.StatusUnprocessableEntity, string(dicomio.NoLandmarks),
		"the model needs landmarks, which this protocol cannot carry: post the DICOM and its .pts file to /v1/models/NAME/predict"}
	errNoImage = problem{http.StatusUnprocessableEntity, string(dicomio.BadLandmarks),
		"no image came with these landmarks: among several files, a.dcm goes with a.dcm.pts or a.pts"}
	errSameName = errBadRequest("several images, or several .pts files, have one name, so they cannot be paired")
)

// scoreUpload gives an outcome for each file that was sent. That of landmarks which found their image is empty.
func (a *API) scoreUpload(ctx context.Context, request engine.Request, sent upload) ([]engine.Outcome, error) {
	if !request.Models[0].Bundle.Preprocess.NeedsLandmarks() {
		return a.backend.ScoreFiles(ctx, request, sent.files...)
	}
	pairs, err := sent.pairs()
	if err != nil {
		return nil, err
	}
	outcomes := make([]engine.Outcome, len(sent.files))
	var images [][]byte
	var places []int
	for _, pair := range pairs {
		if pair.image == absent {
			outcomes[pair.landmarks].Err = errNoImage
			continue
		}
		var pts []byte
		if pair.landmarks != absent {
			pts = sent.files[pair.landmarks]
		}
		images, places, request.Landmarks = append(images, sent.files[pair.image]), append(places, pair.image), append(request.Landmarks, pts)
	}
	scored, err := a.backend.ScoreFiles(ctx, request, images...)
	for index, outcome := range scored {
		outcomes[places[index]] = outcome
	}
	return outcomes, err
}

const absent = -1

// pair holds the places of an image and its landmarks among the files. One may be absent.
type pair struct{ image, landmarks int }

// pairs goes by names and never by order, as landmarks on the wrong pelvis would still give scores. A lone image
// and a lone .pts file need no names.
func (u upload) pairs() ([]*pair, error) {
	names := make([]string, len(u.files))
	copy(names, u.names)
	isLandmarks := make([]bool, len(u.files))
	for index, file := range u.files {
		isLandmarks[index] = landmarks.IsName(names[index]) || landmarks.Resembles(file)
	}
	if len(u.files) == 2 && isLandmarks[0] != isLandmarks[1] {
		clear(names)
	}
	var pairs []*pair
	byStem := map[string]*pair{}
	for index, name := range names {
		stem := strings.ToLower(landmarks.Stem(name))
		if byStem[stem] == nil {
			byStem[stem] = &pair{absent, absent}
			pairs = append(pairs, byStem[stem])
		}
		place := &byStem[stem].image
		if isLandmarks[index] {
			place = &byStem[stem].landmarks
		}
		if *place != absent {
			return nil, errSameName
		}
		*place = index
	}
	return pairs, nil
}
