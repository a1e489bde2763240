package serving

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"

	"github.com/currimae/currimae/serve"
	"github.com/currimae/currimae/serve/engine"
)

// target loads the one model of config, and returns how to score a file with it and how to unload it.
// The "not scored" checks run and are timed, but decline nothing, so that any images will do.
type target func(ctx context.Context, config engine.Config) (score func(context.Context, file) error, unload func() error, err error)

func inEngine(ctx context.Context, config engine.Config) (func(context.Context, file) error, func() error, error) {
	scorer, err := engine.Open(ctx, config)
	if err != nil {
		return nil, nil, err
	}
	model, err := scorer.Model(config.Models[0])
	if err != nil {
		return nil, nil, cmp.Or(err, scorer.Close())
	}
	return func(ctx context.Context, sent file) error {
		request := engine.Request{Models: []*engine.Model{model}, AcceptAll: true, Landmarks: [][]byte{sent.landmarks}}
		outcomes, err := scorer.ScoreFiles(ctx, request, sent.content)
		if err != nil {
			return err
		}
		return outcomes[0].Err
	}, scorer.Close, nil
}

func overHTTP(ctx context.Context, config engine.Config) (func(context.Context, file) error, func() error, error) {
	address, stop, err := serve.Start(ctx, serve.Config{Engine: config, AcceptAll: true, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, nil, err
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: maxClients}}
	score := func(ctx context.Context, sent file) error {
		body, contentType := sent.body()
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, address+"/v1/models/"+config.Models[0]+"/predict", bytes.NewReader(body))
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", contentType)
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		reply, err := io.ReadAll(response.Body)
		switch response.StatusCode {
		case http.StatusOK:
			return err
		case http.StatusServiceUnavailable:
			return engine.ErrOverloaded
		}
		return fmt.Errorf("the server answered %s: %s", response.Status, bytes.TrimSpace(reply))
	}
	return score, func() error { client.CloseIdleConnections(); return stop() }, nil
}

// body is the file itself, or a form of it and its landmarks.
func (f file) body() (body []byte, contentType string) {
	if f.landmarks == nil {
		return f.content, "application/octet-stream"
	}
	var form bytes.Buffer
	writer := multipart.NewWriter(&form)
	for _, content := range [][]byte{f.content, f.landmarks} {
		part, _ := writer.CreateFormField("file") // a buffer takes any write
		_, _ = part.Write(content)
	}
	_ = writer.Close()
	return form.Bytes(), writer.FormDataContentType()
}
