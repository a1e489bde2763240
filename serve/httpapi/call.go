package httpapi

import (
	"cmp"
	"crypto/rand"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/currimae/currimae/serve/access"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/memory"
	"github.com/currimae/currimae/serve/metrics"
)

// call is one request.
type call struct {
	*gin.Context
	// log adds the request's id, which is ours: one that the caller chose could name a patient.
	log  *slog.Logger
	body *body
	// model and uploads are set on the routes that need them.
	model   *engine.Model
	uploads *memory.Uploads
}

// A handler returns the reply, which is sent as JSON unless it is a rawReply or an http.Handler.
// One that also returns an error has put that error into the reply itself.
type handler func(*call) (any, error)

type rawReply struct {
	contentType string
	content     []byte
}

func always(reply any, err error) handler {
	return func(*call) (any, error) { return reply, err }
}

// privateHeaders keep replies out of caches and out of other sites' pages.
var privateHeaders = map[string]string{
	"Cache-Control":                "no-store",
	"X-Content-Type-Options":       "nosniff",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Content-Security-Policy":      "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
}

// quiet is for routes that are logged only when they refuse a caller.
func (a *API) quiet(right access.Right, handle handler) gin.HandlerFunc {
	return a.route(right, handle, false)
}

// counted is for routes whose every request is logged and counted.
func (a *API) counted(right access.Right, handle handler) gin.HandlerFunc {
	return a.route(right, handle, true)
}

func (a *API) route(right access.Right, handle handler, counted bool) gin.HandlerFunc {
	return func(context *gin.Context) {
		start, id := time.Now(), rand.Text()[:12]
		c := &call{Context: context, log: a.options.Log.With("request", id), body: newBody(context, a.options.MaxBody)}
		c.Header("X-Request-Id", id)
		for name, value := range privateHeaders {
			c.Header(name, value)
		}
		var reply any
		err := a.options.Guard.Check(c.Request, right)
		refused := err != nil
		if !refused {
			reply, err = guarded(c, handle)
		}
		if outcome := cmp.Or(c.respond(reply, err), metrics.OK); counted || refused {
			a.record(c, outcome, time.Since(start))
		}
		c.body.drain()
	}
}

func guarded(c *call, handle handler) (reply any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			reply, err = nil, fmt.Errorf("the handler panicked: %v", cause)
		}
	}()
	return handle(c)
}

// record uses the route's pattern, as a URL may name a patient.
func (a *API) record(c *call, outcome string, took time.Duration) {
	var model, version string
	if c.model != nil {
		model, version = c.model.Name, c.model.Bundle.Version()
	}
	a.options.Metrics.Answered(c.FullPath(), model, outcome, took)
	c.log.Info("request", "route", c.FullPath(), "model", model, "version", version, "status", c.Writer.Status(),
		"outcome", outcome, "bytes", c.body.received, "ms", float64(took.Microseconds())/1000)
}

// respond sends a handler's reply or error, and returns the error's code.
func (c *call) respond(reply any, err error) (code string) {
	sent := problem{status: http.StatusOK}
	if err != nil {
		sent = explain(err)
		c.announce(sent)
		if reply == nil {
			reply = errorReply(c, sent)
		}
	}
	c.body.beforeReply()
	if other, isHandler := reply.(http.Handler); isHandler {
		other.ServeHTTP(c.Writer, c.Request)
		return sent.Code
	}
	raw, isRaw := reply.(rawReply)
	if !isRaw {
		text, err := json.Marshal(reply, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return c.respond(nil, err)
		}
		raw = rawReply{gin.MIMEJSON, append(text, '\n')}
	}
	c.Header("Content-Length", strconv.Itoa(len(raw.content)))
	c.Data(sent.status, raw.contentType, raw.content)
	return sent.Code
}

// announce does what a problem's status calls for.
func (c *call) announce(sent problem) {
	switch sent.status {
	case http.StatusInternalServerError:
		c.log.Error("fault", "route", c.FullPath(), "error", sent.Message)
	case http.StatusServiceUnavailable:
		c.Header("Retry-After", "1")
	case http.StatusUnauthorized:
		c.Writer.Header()["Www-Authenticate"] = []string{`Basic realm="currimae", charset="UTF-8"`, `Bearer realm="currimae"`}
	}
}
