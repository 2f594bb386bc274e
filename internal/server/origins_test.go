package server

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

func TestAnotherOriginCanOnlyPairAndFetchAndGetsNoCookies(t *testing.T) {
	b := startWith(t, Config{Page: http.NotFoundHandler()})
	closed := []string{"/", "/healthz", "/acp", "/mcp"}
	for _, r := range b.server.routes() {
		verb, path, _ := strings.Cut(r.pattern, " ")
		for _, method := range []string{verb, http.MethodOptions} {
			w, request := httptest.NewRecorder(), httptest.NewRequest(method, path, nil)
			request.Header.Set("Origin", "https://elsewhere.example")
			b.server.ServeHTTP(w, request)
			allowed := w.Header().Get("Access-Control-Allow-Origin") == "*"
			if allowed == slices.Contains(closed, path) || w.Header().Get("Access-Control-Allow-Credentials") != "" {
				t.Errorf("%s %s answered %d with %v", method, path, w.Code, w.Header())
			}
			if allowed && method == http.MethodOptions {
				equal(t, w.Code, http.StatusNoContent)
				equal(t, w.Header().Get("Access-Control-Allow-Methods"), verb)
			}
		}
	}
}
