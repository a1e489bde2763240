package httpapi_test

import (
	"net/http"
	"regexp"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/currimae/currimae/serve/servetest"
)

var documented = sync.OnceValues(func() (routers.Router, error) {
	document, err := openapi3.NewLoader().LoadFromFile("openapi.yaml")
	if err != nil {
		return nil, err
	}
	return legacy.NewRouter(document)
})

// checkAgainstOpenAPI holds every reply in this package's tests to the document.
func checkAgainstOpenAPI(t testing.TB, request *http.Request, answer reply) {
	router, err := documented()
	require.NoError(t, err)
	route, parameters, err := router.FindRoute(request)
	if err != nil {
		assert.Contains(t, []int{http.StatusNotFound, http.StatusMethodNotAllowed}, answer.status, "%s is not documented", request.URL.Path)
		return
	}
	response := &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route, PathParams: parameters},
		Status:                 answer.status, Header: answer.header, Options: &openapi3filter.Options{IncludeResponseStatus: true},
	}
	assert.NoError(t, openapi3filter.ValidateResponse(t.Context(), response.SetBodyBytes(answer.body)))
}

func TestOpenAPIHasExactlyTheRoutesThatAreServed(t *testing.T) {
	s := start(t, servetest.Spec{}.Write(t))
	document, err := openapi3.NewLoader().LoadFromData(s.get("/openapi.json").body)
	require.NoError(t, err)
	require.NoError(t, document.Validate(t.Context()))

	var described, served []string
	for path, item := range document.Paths.Map() {
		for method := range item.Operations() {
			described = append(described, method+" "+path)
		}
	}
	parameter := regexp.MustCompile(`:(\w+)`)
	values := map[string]string{":model": "ge2", ":version": s.engine.Models()[0].Bundle.Version(), ":file": "page.js"}
	for _, route := range s.api.Routes() {
		served = append(served, route.Method+" "+parameter.ReplaceAllString(route.Path, "{$1}"))
		if route.Method == http.MethodGet {
			path := parameter.ReplaceAllStringFunc(route.Path, func(name string) string { return values[name] })
			assert.Equal(t, http.StatusOK, s.get(path).status, path)
		}
	}
	assert.ElementsMatch(t, served, described)
}
