package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
)

func get(files fstest.MapFS, host, path string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil)
	r.Host = host
	handler{files}.ServeHTTP(w, r)
	return w
}

func TestWithoutThePageTheRootSaysHowToAddIt(t *testing.T) {
	if w := get(nil, "localhost", "/"); w.Code != 200 || !strings.Contains(w.Body.String(), "make build") {
		t.Errorf("%d %s", w.Code, w.Body)
	}
}

func TestFilesComeUnderAPolicyThatTheHostCannotChange(t *testing.T) {
	files := fstest.MapFS{"index.html": {Data: []byte("page")}, "assets/a.js": {}}
	w := get(files, "x;script-src", "/")
	if policy := w.Header().Get("Content-Security-Policy"); w.Body.String() != "page" || !strings.HasPrefix(policy, "default-src 'none'; script-src 'self';") || strings.Contains(policy, "x;script") {
		t.Errorf("got %q under %s", w.Body, policy)
	}
	if listing, asset := get(files, "desk", "/assets"), get(files, "desk", "/assets/a.js"); listing.Code != 404 || !strings.Contains(asset.Header().Get("Cache-Control"), "immutable") {
		t.Errorf("the directory gave %d, and the file %v", listing.Code, asset.Header())
	}
}
