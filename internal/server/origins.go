package server

import (
	"net/http"
	"strings"
)

// preflightSeconds is how long a browser may remember what a route allows. Chromium takes no more.
const preflightSeconds = "7200"

// allowOtherOrigins lets the page of another Bridge use a route, and read its answers.
// Any origin will do, since authority comes only from a code or a token that the page
// must send itself. A browser sends no cookie to a route that allows "*".
func (s *Server) allowOtherOrigins(r route) http.HandlerFunc {
	method, path, _ := strings.Cut(r.pattern, " ")
	s.mux.HandleFunc("OPTIONS "+path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Access-Control-Allow-Methods", method)
		w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type")
		w.Header().Set("Access-Control-Max-Age", preflightSeconds)
		w.WriteHeader(http.StatusNoContent)
	})
	return func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		r.serve(w, request)
	}
}
