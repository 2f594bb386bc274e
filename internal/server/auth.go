package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"log/slog"
	"net/http"
	"slices"
	"strings"
)

// guard lets through only requests that carry the token. There are no cookies,
// so a web page from elsewhere has no authority to borrow, and any Origin will do.
func (s *Server) guard(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		offered := tokensOf(r)
		if slices.ContainsFunc(offered, func(token string) bool { return same(token, s.config.Token) }) {
			next(w, r)
			return
		}
		problem := "the token is wrong"
		if len(offered) == 0 {
			problem = "a token is required"
		}
		slog.Warn("refused a request", "from", r.RemoteAddr, "why", problem) // never the URL: it may hold a token
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, problem+`: send the one in the file "token" of Bridge's data directory as "Authorization: Bearer TOKEN", `+
			`as the subprotocol "bearer.TOKEN", or as "?token=TOKEN"`, http.StatusUnauthorized)
	}
}

// tokensOf returns what a request offers. A browser cannot set a header, and
// some phone clients can only be given a URL.
func tokensOf(r *http.Request) []string {
	tokens := r.URL.Query()["token"]
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		tokens = append(tokens, strings.TrimSpace(token))
	}
	for _, header := range r.Header.Values("Sec-WebSocket-Protocol") {
		for protocol := range strings.SplitSeq(header, ",") {
			if token, ok := strings.CutPrefix(strings.TrimSpace(protocol), "bearer."); ok {
				tokens = append(tokens, token)
			}
		}
	}
	return slices.DeleteFunc(tokens, func(token string) bool { return token == "" })
}

// same compares in a time that depends on neither the content nor the length.
func same(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}
