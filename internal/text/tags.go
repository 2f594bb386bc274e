package text

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

// These keep what a client sets small enough for every list that shows it.
const maxLabel, maxTags = 200, 20

// Label returns a title or a tag on one line, or why it cannot be one.
func Label(s string) (string, error) {
	if utf8.RuneCountInString(s) > maxLabel {
		return "", fmt.Errorf("a title or a tag may have %d characters at most", maxLabel)
	}
	if s = Line(s, maxLabel); s == "" {
		return "", errors.New("a title or a tag cannot be blank")
	}
	return s, nil
}

// Tags returns a set of labels, sorted and never nil.
func Tags(tags []string) (clean []string, err error) {
	if len(tags) > maxTags {
		return nil, fmt.Errorf("there may be %d tags at most", maxTags)
	}
	clean = make([]string, len(tags))
	for i, tag := range tags {
		if clean[i], err = Label(tag); err != nil {
			return nil, err
		}
	}
	slices.Sort(clean)
	return slices.Compact(clean), nil
}
