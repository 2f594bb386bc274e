package main

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"acpbridge/internal/testkit/testenv"
)

// decoys are what an answer may say that looks like a state.
var decoys = []string{
	"Shall I go on? [y/N]",
	"Do you want to proceed?\n\n1. Yes\n2. No",
	"The log ended with:\n\n```\n• Working (41s • esc to interrupt)\n⠹ Thinking... (esc to cancel, 3s)\n```",
	"It showed this:\n\n```\nWould you like to run the following command?\n› 1. Yes, proceed (y)\n❯ 2. No\n```",
	"Running the tests is next.",
	"Press Enter to continue",
	"Then type:\n\n```\n$ make check\n```",
	"完了しました。続けますか？",
}

// texts draws what is said from Bridge's manual, whose Markdown has lists, tables and code, as answers do.
type texts struct {
	random     *rand.Rand
	paragraphs []string
}

func newTexts(random *rand.Rand) (*texts, error) {
	t := &texts{random: random}
	pages, err := filepath.Glob(testenv.Root("docs", "*.md"))
	for _, page := range pages {
		content, err := os.ReadFile(page)
		if err != nil {
			return nil, err
		}
		for paragraph := range strings.SplitSeq(string(content), "\n\n") {
			if strings.Count(paragraph, "```")%2 == 0 && len(strings.Fields(paragraph)) <= 60 {
				t.paragraphs = append(t.paragraphs, paragraph)
			}
		}
	}
	return t, err
}

// passage returns paragraphs with at least so many words.
func (t *texts) passage(words int) string {
	var text []string
	for words > 0 {
		paragraph := t.paragraphs[t.random.IntN(len(t.paragraphs))]
		text, words = append(text, paragraph), words-len(strings.Fields(paragraph))
	}
	return strings.Join(text, "\n\n")
}

// answer returns a passage, which half the time ends in a decoy.
func (t *texts) answer(words int) string {
	if i := t.random.IntN(2 * len(decoys)); i < len(decoys) {
		return t.passage(words) + "\n\n" + decoys[i]
	}
	return t.passage(words)
}

var plainWord = regexp.MustCompile(`\b[a-z]{4,}\b`)

func (t *texts) word() string { return plainWord.FindString(t.passage(20) + " nothing") }

func (t *texts) prompt() string { return "Look at " + t.word() + " and " + t.word() }
