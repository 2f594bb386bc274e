package acp

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"
)

// encode is json.Marshal, except that its output is always valid UTF-8. Raw
// JSON from an agent or a client passes through Marshal unchecked, and one bad
// byte in a text frame makes a browser drop the connection.
func encode(v any) ([]byte, error) {
	b, err := json.Marshal(v)
	if err == nil && !utf8.Valid(b) {
		b = bytes.ToValidUTF8(b, []byte(string(utf8.RuneError)))
	}
	return b, err
}

func appendString(dst []byte, s string) []byte {
	quoted, _ := json.Marshal(s) // a string always encodes
	return append(dst, quoted...)
}
