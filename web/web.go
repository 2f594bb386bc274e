// Package web embeds the browser client, which is an ordinary ACP client of
// Bridge's socket. A binary that was built with Go alone has no page, and says
// how to get one.
package web

import (
	"compress/gzip"
	"embed"
	"io/fs"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzhttp"
)

//go:embed all:dist
var dist embed.FS

var files, _ = fs.Sub(dist, "dist/app") // the name is valid

// Built reports whether the page is in this binary.
func Built() bool {
	_, err := fs.Stat(files, "index.html")
	return err == nil
}

// Handler serves the page's files, compressed, under a policy that lets it run
// and embed nothing from elsewhere.
func Handler() http.Handler {
	// A browser fetches them once, perhaps on a thin link. The defaults are faster, and a seventh larger.
	compress, _ := gzhttp.NewWrapper(gzhttp.EnableZstd(false), gzhttp.CompressionLevel(gzip.BestCompression)) // the options are valid
	return compress(handler{files})
}

type handler struct{ files fs.FS }

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimPrefix(r.URL.Path, "/")
	if name == "" {
		name = "index.html"
	}
	switch info, err := fs.Stat(h.files, name); {
	case err != nil && name == "index.html":
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = w.Write([]byte(noPage)) // the client has left
		return
	case err != nil || info.IsDir():
		http.NotFound(w, r)
		return
	}
	header := w.Header()
	// The terminal sets styles of its own; no script is ever inline. Only the browser knows which other computers it has paired.
	header.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "+
		"font-src 'self'; manifest-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; connect-src http: https: ws: wss:")
	header.Set("Referrer-Policy", "no-referrer")
	if header.Set("Cache-Control", "no-cache"); strings.HasPrefix(name, "assets/") { // named after their content
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	if strings.HasSuffix(name, ".webmanifest") {
		header.Set("Content-Type", "application/manifest+json")
	}
	http.ServeFileFS(w, r, h.files, name)
}

const noPage = `This is Bridge. ACP clients connect to /acp over WebSocket.

This binary was built without its web page. To add that, install Node.js and run
"make build" in Bridge's source directory.
`
