// Package web holds the page on which a person drops images and sees their scores.
package web

import (
	"embed"
	"net/http"
	"path"
)

//go:embed static
var static embed.FS

// Handler serves the page at /, and its files under any folder.
func Handler() http.Handler {
	return http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		name := path.Base(request.URL.Path)
		if name == "/" {
			name = "page.html"
		}
		http.ServeFileFS(writer, request, static, "static/"+name)
	})
}
