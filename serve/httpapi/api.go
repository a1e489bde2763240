// Package httpapi serves the engine over HTTP: the native routes, the Open Inference Protocol and STOW-RS.
package httpapi

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"

	"github.com/gin-gonic/gin"

	"github.com/currimae/currimae/serve/access"
	"github.com/currimae/currimae/serve/engine"
	"github.com/currimae/currimae/serve/gateway"
	"github.com/currimae/currimae/serve/metrics"
	"github.com/currimae/currimae/serve/web"
)

// Options are what an API needs before any model is loaded.
type Options struct {
	Log     *slog.Logger
	Metrics *metrics.Metrics
	Guard   *access.Guard
	// MaxBody bounds the bytes of a scoring request.
	MaxBody int64
	// AcceptAll turns the bundles' "not scored" checks off.
	AcceptAll bool
}

// Backend does the work.
type Backend struct {
	*engine.Engine
	// Reload reads the bundles again.
	Reload func(context.Context) error
	// Gateway is nil where the server has none.
	Gateway *gateway.Gateway
}

// API is an http.Handler. It answers health checks at once, and holds other requests until Start.
type API struct {
	*gin.Engine
	options Options

	started chan struct{}
	backend *Backend // set before started is closed
}

// releaseMode keeps gin's banner off standard output. The mode is global, and so is set once.
var releaseMode = sync.OnceFunc(func() { gin.SetMode(gin.ReleaseMode) })

// New returns an API with all its routes. Each is described in openapi.yaml.
func New(options Options) *API {
	releaseMode()
	a := &API{Engine: gin.New(), options: options, started: make(chan struct{})}
	a.HandleMethodNotAllowed = true
	a.NoRoute(a.quiet(access.Use, always(nil, errNoRoute)))
	a.NoMethod(a.quiet(access.Use, always(nil, errNoMethod)))

	probes := []string{http.MethodGet, http.MethodHead}
	a.Match(probes, "/healthz", a.quiet(access.Probe, always(gin.H{"status": "ok"}, nil)))
	a.Match(probes, "/readyz", a.quiet(access.Probe, a.ready))
	a.GET("/metrics", a.quiet(access.Use, always(options.Metrics.Handler(), nil)))
	a.GET("/openapi.json", a.quiet(access.Use, describeAPI))
	a.GET("/", a.quiet(access.Use, always(web.Handler(), nil)))
	a.GET("/page/:file", a.quiet(access.Use, always(web.Handler(), nil)))
	a.GET("/v1/models", a.quiet(access.Use, a.listModels))
	a.GET("/v1/models/:model", a.quiet(access.Use, a.withModel(a.describeModel)))
	a.POST("/v1/models/:model/predict", a.scoring(a.predict))
	a.POST("/dicom-web/studies", a.counted(access.Use, a.store))
	a.POST("/dicom-web/studies/:study", a.counted(access.Use, a.store))
	a.routeV2(a.Group(v2Prefix))
	return a
}

// Start makes the API ready. With nil, the requests that were held are refused instead.
func (a *API) Start(backend *Backend) {
	a.backend = backend
	close(a.started)
}

func (a *API) ready(*call) (any, error) {
	select {
	case <-a.started:
		if a.backend != nil {
			return gin.H{"status": "ready"}, nil
		}
	default:
	}
	return nil, errNotReady
}

func (a *API) awaitStart(c *call) error {
	select {
	case <-a.started:
		_, err := a.ready(c)
		return err
	case <-c.Request.Context().Done():
		return c.Request.Context().Err()
	}
}

// withModel finds the model, and the version if any, that the path names. It stays loaded while handle runs.
func (a *API) withModel(handle handler) handler {
	return func(c *call) (any, error) {
		if err := a.awaitStart(c); err != nil {
			return nil, err
		}
		catalog, release := a.backend.Hold()
		defer release()
		model, err := catalog.Model(c.Param("model"))
		if err != nil {
			return nil, err
		}
		if version := c.Param("version"); version != "" && version != model.Bundle.Version() {
			return nil, fmt.Errorf("%w: the only version of %s is %s", engine.ErrUnknownModel, model.Name, model.Bundle.Version())
		}
		c.model = model
		return handle(c)
	}
}

// scoring is for routes that upload images to the engine.
func (a *API) scoring(handle handler) gin.HandlerFunc {
	return a.counted(access.Use, a.withModel(func(c *call) (any, error) {
		if c.Request.ContentLength > a.options.MaxBody {
			return nil, errBodyTooLarge(a.options.MaxBody)
		}
		if err := a.backend.CheckRoom(); err != nil {
			return nil, err
		}
		c.uploads = a.backend.Budget().Uploads()
		defer c.uploads.Release()
		return handle(c)
	}))
}

func (a *API) requestFor(c *call) engine.Request {
	return engine.Request{Models: []*engine.Model{c.model}, AcceptAll: a.options.AcceptAll}
}
