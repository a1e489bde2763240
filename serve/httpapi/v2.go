package httpapi

import (
	"context"
	"encoding/json/v2"
	"io"
	"net/http"
	"slices"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/currimae/currimae/deploy/version"
	"github.com/currimae/currimae/serve/access"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/oip"
)

const (
	v2Prefix       = "/v2"
	maxLoadRequest = 4 << 10
)

// errV2NotReady has a 4xx status because that is how the protocol says "no".
var errV2NotReady = problem{http.StatusBadRequest, errNotReady.Code, errNotReady.Message}

func (a *API) routeV2(v2 *gin.RouterGroup) {
	v2.GET("", a.quiet(access.Use, always(oip.ServerMetadata(version.Program()), nil)))
	v2.GET("/health/live", a.quiet(access.Probe, always(gin.H{"live": true}, nil)))
	v2.GET("/health/ready", a.quiet(access.Probe, a.ifReady(always(gin.H{"ready": true}, nil))))
	v2.POST("/repository/index", a.quiet(access.Use, a.ifReady(func(*call) (any, error) { return oip.Index(a.backend.Models()), nil })))
	v2.POST("/repository/models/:model/load", a.counted(access.LoadModels, a.load))
	for _, path := range []string{"/models/:model", "/models/:model/versions/:version"} {
		v2.GET(path, a.quiet(access.Use, a.aboutModel(oip.ModelMetadata)))
		v2.GET(path+"/config", a.quiet(access.Use, a.aboutModel(oip.ModelConfig)))
		v2.GET(path+"/ready", a.quiet(access.Use, a.ifReady(a.aboutModel(func(model *engine.Model) oip.Object {
			return oip.Object{"name": model.Name, "ready": true}
		}))))
		v2.POST(path+"/infer", a.scoring(a.infer))
	}
}

func (a *API) ifReady(handle handler) handler {
	return func(c *call) (any, error) {
		if _, err := a.ready(c); err != nil {
			return nil, errV2NotReady
		}
		return handle(c)
	}
}

func (a *API) aboutModel(describe func(*engine.Model) oip.Object) handler {
	return a.withModel(func(c *call) (any, error) { return describe(c.model), nil })
}

// load reads every bundle again, from the folders that the server was started with, and describes the model.
func (a *API) load(c *call) (any, error) {
	var request struct {
		Parameters map[string]any `json:"parameters"`
	}
	text, err := io.ReadAll(io.LimitReader(c.body, maxLoadRequest))
	if err != nil {
		return nil, err
	}
	if len(text) > 0 && (json.Unmarshal(text, &request) != nil || len(request.Parameters) > 0) {
		return nil, errBadRequest("a load takes no files or configuration: replace the bundle's folder on the server")
	}
	if err := a.awaitStart(c); err != nil {
		return nil, err
	}
	if err := a.backend.Reload(c.Request.Context()); err != nil {
		return nil, problem{http.StatusBadRequest, "bad_bundle", "the old models go on serving: " + err.Error()}
	}
	return a.aboutModel(oip.ModelMetadata)(c)
}

func (a *API) infer(c *call) (any, error) {
	request, err := readInference(c)
	if err != nil {
		return nil, err
	}
	results, err := a.scoreInference(c.Request.Context(), a.requestFor(c), request)
	if err != nil {
		return nil, err
	}
	if row := slices.IndexFunc(results, func(result engine.Result) bool { return result.Scores == nil }); row >= 0 {
		return nil, explainPart("row", row, results[row].Declined)
	}
	text, tensor, err := request.Respond(c.model, results)
	if err != nil {
		return nil, err
	}
	if tensor == nil {
		return rawReply{gin.MIMEJSON, text}, nil
	}
	c.Header(oip.LengthHeader, strconv.Itoa(len(text)))
	return rawReply{"application/octet-stream", append(text, tensor...)}, nil
}

func readInference(c *call) (oip.Request, error) {
	content, length, err := c.body.content()
	if err != nil {
		return oip.Request{}, err
	}
	whole, err := c.uploads.Read(content, length)
	if err == nil {
		err = c.body.finish()
	}
	if err != nil {
		return oip.Request{}, err
	}
	message, err := oip.Split(whole, c.GetHeader(oip.LengthHeader))
	if err != nil {
		return oip.Request{}, errBadRequest("%v", err)
	}
	size := c.model.Bundle.Preprocess.Size
	if err := c.uploads.Reserve(message.ParseBytes(size)); err != nil {
		return oip.Request{}, err
	}
	request, err := message.Parse(size)
	if err != nil {
		return oip.Request{}, errBadRequest("%v", err)
	}
	return request, nil
}

// scoreInference fails as a whole, as the reply is one tensor with no place for an error.
func (a *API) scoreInference(ctx context.Context, how engine.Request, request oip.Request) ([]engine.Result, error) {
	if request.Tensor != nil {
		return a.backend.ScoreTensor(ctx, how, request.Tensor)
	}
	if how.Models[0].Bundle.Preprocess.NeedsLandmarks() {
		return nil, errV2Landmarks
	}
	outcomes, err := a.backend.ScoreFiles(ctx, how, request.Files...)
	var results []engine.Result
	for index, outcome := range outcomes {
		if outcome.Err != nil {
			return nil, explainPart("file", index, outcome.Err)
		}
		if len(outcomes) > 1 && len(outcome.Results) > 1 {
			return nil, errBadRequest("file %d has several frames: send it alone, or its rows would pass for other files'", index)
		}
		results = append(results, outcome.Results...)
	}
	return results, err
}
