// Package httpapi serves the engine over HTTP: the native routes, and the Open Inference Protocol.
package httpapi

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/memory"
	"github.com/currimae/currimae/serve/metrics"
)

// API is an http.Handler. It answers health checks at once, and holds other requests until Start.
type API struct {
	http.Handler
	log     *slog.Logger
	metrics *metrics.Metrics
	maxBody int64

	started chan struct{}
	engine  *engine.Engine // set before started is closed
}

// releaseMode keeps gin's banner off standard output. The mode is global, and so is set once.
var releaseMode = sync.OnceFunc(func() { gin.SetMode(gin.ReleaseMode) })

// New returns an API that refuses bodies of more than maxBody bytes.
func New(log *slog.Logger, metrics *metrics.Metrics, maxBody int64) *API {
	api := &API{log: log, metrics: metrics, maxBody: maxBody, started: make(chan struct{})}
	releaseMode()
	router := gin.New()
	router.HandleMethodNotAllowed = true
	router.NoRoute(api.plain(always(nil, errNoRoute)))
	router.NoMethod(api.plain(always(nil, errNoMethod)))

	probes := []string{http.MethodGet, http.MethodHead}
	router.Match(probes, "/healthz", api.plain(always(gin.H{"status": "ok"}, nil)))
	router.Match(probes, "/readyz", api.plain(api.ready))
	router.GET("/metrics", gin.WrapH(metrics.Handler()))
	router.GET("/v1/models", api.plain(api.listModels))
	router.GET("/v1/models/:model", api.plain(api.describeModel))
	router.POST("/v1/models/:model/predict", api.scoring(api.predict))
	api.routeV2(router.Group(v2Prefix))
	api.Handler = router
	return api
}

// Start makes the API ready. With nil, the requests that were held are refused instead.
func (a *API) Start(scorer *engine.Engine) {
	a.engine = scorer
	close(a.started)
}

func (a *API) ready(*gin.Context) (any, error) {
	select {
	case <-a.started:
		if a.engine != nil {
			return gin.H{"status": "ready"}, nil
		}
	default:
	}
	return nil, errNotReady
}

func (a *API) awaitStart(c *gin.Context) error {
	select {
	case <-a.started:
		_, err := a.ready(c)
		return err
	case <-c.Request.Context().Done():
		return c.Request.Context().Err()
	}
}

// model finds the model, and the version if any, that the path names.
func (a *API) model(c *gin.Context) (*engine.Model, error) {
	if err := a.awaitStart(c); err != nil {
		return nil, err
	}
	model, err := a.engine.Model(c.Param("model"))
	if version := c.Param("version"); err == nil && version != "" && version != model.Bundle.Version() {
		return nil, fmt.Errorf("%w: the only version of %s is %s", engine.ErrUnknownModel, model.Name, model.Bundle.Version())
	}
	return model, err
}

// A handler returns the reply, which is sent as JSON unless it is a rawReply.
type handler func(c *gin.Context) (any, error)

// call is a scoring request that has found its model.
type call struct {
	*gin.Context
	model   *engine.Model
	body    *body
	uploads *memory.Uploads
}

type rawReply struct {
	contentType string
	content     []byte
}

func always(reply any, err error) handler {
	return func(*gin.Context) (any, error) { return reply, err }
}

// plain is for routes that read no body.
func (a *API) plain(handle handler) gin.HandlerFunc {
	return func(c *gin.Context) {
		body := newBody(c, a.maxBody)
		reply, err := handle(c)
		a.respond(c, body, reply, err)
		body.drain()
	}
}

// scoring is for routes that use the engine, and logs and counts them.
func (a *API) scoring(handle func(*call) (any, error)) gin.HandlerFunc {
	return func(c *gin.Context) {
		start := time.Now()
		request := &call{Context: c, body: newBody(c, a.maxBody)}
		reply, err := a.admit(request, handle)
		code := a.respond(c, request.body, reply, err)

		outcome, took := cmp.Or(code, metrics.OK), time.Since(start)
		var model, version string
		if request.model != nil {
			model, version = request.model.Name, request.model.Bundle.Version()
		}
		// The route's pattern, as a URL may name a patient.
		a.metrics.Answered(c.FullPath(), model, outcome, took)
		a.log.Info("request", "route", c.FullPath(), "model", model, "version", version, "status", c.Writer.Status(),
			"outcome", outcome, "bytes", request.body.received, "ms", float64(took.Microseconds())/1000)
		request.body.drain()
	}
}

func (a *API) admit(request *call, handle func(*call) (any, error)) (reply any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			reply, err = nil, fmt.Errorf("the handler panicked: %v", cause)
		}
	}()
	if request.model, err = a.model(request.Context); err != nil {
		return nil, err
	}
	if request.Request.ContentLength > a.maxBody {
		return nil, errBodyTooLarge(a.maxBody)
	}
	if err := a.engine.CheckRoom(); err != nil {
		return nil, err
	}
	request.uploads = a.engine.Budget().Uploads()
	defer request.uploads.Release()
	return handle(request)
}

// respond sends a handler's reply or error, and returns the error's code. A handler that returns both has
// put the error into the reply itself.
func (a *API) respond(c *gin.Context, body *body, reply any, err error) (code string) {
	var sent problem
	status := http.StatusOK
	if err != nil {
		sent = explain(err)
		status = sent.status
		if status == http.StatusInternalServerError {
			a.log.Error("fault", "route", c.FullPath(), "error", sent.Message)
		}
		if status == http.StatusServiceUnavailable {
			c.Header("Retry-After", "1")
		}
		if reply == nil {
			reply = errorReply(c, sent)
		}
	}
	raw, isRaw := reply.(rawReply)
	if !isRaw {
		text, err := json.Marshal(reply, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return a.respond(c, body, nil, err)
		}
		raw = rawReply{gin.MIMEJSON, append(text, '\n')}
	}
	body.beforeReply()
	c.Header("Content-Length", strconv.Itoa(len(raw.content)))
	c.Data(status, raw.contentType, raw.content)
	return sent.Code
}
