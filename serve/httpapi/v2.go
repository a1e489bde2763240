package httpapi

import (
	"context"
	"net/http"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/metrics"
	"github.com/currimae/currimae/serve/oip"
)

const v2Prefix = "/v2"

// errV2NotReady has a 4xx status because that is how the protocol says "no".
var errV2NotReady = problem{http.StatusBadRequest, errNotReady.Code, errNotReady.Message}

func (a *API) routeV2(v2 *gin.RouterGroup) {
	v2.GET("", a.plain(always(oip.ServerMetadata(metrics.BuildVersion()), nil)))
	v2.GET("/health/live", a.plain(always(gin.H{"live": true}, nil)))
	v2.GET("/health/ready", a.plain(a.ifReady(always(gin.H{"ready": true}, nil))))
	v2.POST("/repository/index", a.plain(a.ifReady(func(*gin.Context) (any, error) { return oip.Index(a.engine.Models()), nil })))
	for _, path := range []string{"/models/:model", "/models/:model/versions/:version"} {
		v2.GET(path, a.plain(a.aboutModel(oip.ModelMetadata)))
		v2.GET(path+"/config", a.plain(a.aboutModel(oip.ModelConfig)))
		v2.GET(path+"/ready", a.plain(a.ifReady(a.aboutModel(func(model *engine.Model) oip.Object {
			return oip.Object{"name": model.Name, "ready": true}
		}))))
		v2.POST(path+"/infer", a.scoring(a.infer))
	}
}

func (a *API) ifReady(handle handler) handler {
	return func(c *gin.Context) (any, error) {
		if _, err := a.ready(c); err != nil {
			return nil, errV2NotReady
		}
		return handle(c)
	}
}

func (a *API) aboutModel(describe func(*engine.Model) oip.Object) handler {
	return func(c *gin.Context) (any, error) {
		model, err := a.model(c)
		if err != nil {
			return nil, err
		}
		return describe(model), nil
	}
}

func (a *API) infer(c *call) (any, error) {
	request, err := readInference(c)
	if err != nil {
		return nil, err
	}
	results, err := a.scoreInference(c.Request.Context(), c.model, request)
	if err != nil {
		return nil, err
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
func (a *API) scoreInference(ctx context.Context, model *engine.Model, request oip.Request) ([]engine.Result, error) {
	if request.Tensor != nil {
		return a.engine.ScoreTensor(ctx, engine.For(model), request.Tensor)
	}
	outcomes, err := a.engine.ScoreFiles(ctx, engine.For(model), request.Files...)
	var results []engine.Result
	for index, outcome := range outcomes {
		if outcome.Err != nil {
			return nil, explainFile(index, outcome.Err)
		}
		if len(outcomes) > 1 && len(outcome.Results) > 1 {
			return nil, errBadRequest("file %d has several frames: send it alone, or its rows would pass for other files'", index)
		}
		results = append(results, outcome.Results...)
	}
	return results, err
}
