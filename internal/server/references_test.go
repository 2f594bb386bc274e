package server

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/testkit/testagent"
	"acpbridge/internal/testkit/testclient"
)

func pictureOf(width, height int) acp.ContentBlock {
	p := image.NewGray(image.Rect(0, 0, width, height))
	copy(p.Pix, noise(len(p.Pix)))
	var file bytes.Buffer
	_ = png.Encode(&file, p)
	return acp.ContentBlock{Type: acp.BlockImage, MimeType: "image/png", Data: base64.StdEncoding.EncodeToString(file.Bytes())}
}

// A byteless socket fails its test if the bytes of an image or a file come over it.
type byteless struct {
	rawSocket
	t *testing.T
}

var inlineBytes = regexp.MustCompile(`"(data|blob)":"[^"]`)

func (w byteless) Read() ([]byte, error) {
	message, err := w.rawSocket.Read()
	if inlineBytes.Match(message) {
		w.t.Errorf("got bytes in %.400s", message)
	}
	return message, err
}

func (b *bridge) dialForReferences() *testclient.Client {
	w := b.rawSocket()
	c := testclient.Over(b.t, testclient.Checked(b.t, byteless{w, b.t}), w.cut)
	c.Must("initialize", object{"protocolVersion": 1, "clientCapabilities": object{"_meta": testclient.Meta(object{"attachments": "reference"})}}, nil)
	return c
}

func (b *bridge) fetch(id string) (status int, body []byte) {
	ask, _ := http.NewRequest(http.MethodGet, b.url+"/attachments/"+id, nil)
	ask.Header.Set("Authorization", "Bearer "+token)
	ask.Close = true
	response, err := http.DefaultClient.Do(ask)
	check(b.t, err)
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	check(b.t, err)
	return response.StatusCode, body
}

// standsFor checks that a block refers to the given bytes, and returns its reference.
func (b *bridge) standsFor(block acp.ContentBlock, data string) acp.Reference {
	b.t.Helper()
	r := block.Meta.Bridge.Reference
	if r == nil {
		b.t.Fatalf("no reference in %+v", block)
	}
	status, body := b.fetch(r.ID)
	equal(b.t, status, http.StatusOK)
	equal(b.t, r.Size, len(body))
	equal(b.t, base64.StdEncoding.EncodeToString(body), data)
	return *r
}

func media(tl timeline) (blocks []acp.ContentBlock) {
	for _, c := range testclient.All[acp.Chunk](tl) {
		if c.Content.Type != acp.BlockText {
			blocks = append(blocks, c.Content)
		}
	}
	return blocks
}

func TestReferencesStandForBytesWhereverTheyOccur(t *testing.T) {
	b := start(t)
	photo, icon, screenshot, waiting, zip := pictureOf(800, 200), pictureOf(8, 8), pictureOf(400, 400), pictureOf(9, 9), blob("a.zip", "AAECAw==")
	stock := b.dial().New("")
	live := b.dialForReferences().Session(stock.ID)
	live.Load(nil)
	first := stock.Send(testagent.Manual, photo, zip)
	agent := receive(t, b.a.Turns)
	queued := live.Send("Later", waiting)
	live.Await(turnsAre("running queued"))
	agent.Update(acp.Chunk{Speaker: acp.Agent, Content: icon})
	agent.Update(acp.ToolCall{ID: "large", Title: "Look", Status: acp.Completed, Content: []acp.ToolContent{acp.Output(screenshot)}})
	agent.Update(acp.ToolCall{ID: "open", Title: "Look", Status: acp.Pending, Content: []acp.ToolContent{acp.Output(icon)}})
	answered := agent.Request("open")
	var asked acp.PermissionRequest
	live.Next("session/request_permission", &asked)
	b.standsFor(*asked.ToolCall.Content[0].Content, icon.Data)

	late := b.dialForReferences().Session(stock.ID)
	var opened api.OpenedSession
	late.Must("session/load", late.Params(object{"cwd": "/"}), &opened)
	b.standsFor(opened.Meta.Bridge.Queue[0].Prompt[1], waiting.Data)
	b.standsFor(*opened.Meta.Bridge.Calls[0].Content[0].Content, icon.Data)
	var page struct{ Updates timeline }
	late.Must("_bridge/history", late.Params(nil), &page)
	for _, tl := range []timeline{live.Timeline(), late.Timeline(), page.Updates} {
		r := b.standsFor(media(tl)[0], photo.Data)
		equal(t, image.Pt(r.Width, r.Height), image.Pt(800, 200))
		b.standsFor(media(tl)[1], *zip.Resource.Blob)
		b.standsFor(media(tl)[2], icon.Data)
		large := b.standsFor(*tl.Calls()[0].Content[0].Content, screenshot.Data)
		equal(t, tl.Calls()[0].Meta.Abridged, false)
		late.Must("_bridge/history/whole", late.Params(object{"seq": json.Number(strings.Split(large.ID, ".")[1])}), nil)
	}
	equal(t, media(b.load(stock.ID).Timeline()), []acp.ContentBlock{photo, zip, icon})

	live.Must("_bridge/queue/drop", live.Params(object{"turnIds": []string{opened.Meta.Bridge.Queue[0].ID}}), nil)
	queued.End()
	stock.Approval().Answer(acp.AllowOnce)
	receive(t, answered)
	agent.End(nil)
	first.End()
	var rewound acp.Rewind
	live.Must("_bridge/session/rewind", live.Params(object{"turnId": "1", "keepFiles": true}), &rewound)
	b.standsFor(rewound.Prompt[1], photo.Data)

	other := b.dial().New("")
	again := other.Send(testagent.Manual, rewound.Prompt[1:]...)
	agent = receive(t, b.a.Turns)
	equal(t, agent.Blocks[1], photo)
	agent.End(nil)
	again.End()
	equal(t, media(b.load(other.ID).Timeline()), []acp.ContentBlock{photo, zip})
	many := slices.Repeat(rewound.Prompt[2:], 101)
	refused(t, other.Call(t.Context(), "session/prompt", other.Params(object{"prompt": many}), nil), acp.CodeInvalidParams, "limit of 100")
	live.Must("session/delete", live.Params(nil), nil)
	refused(t, other.Call(t.Context(), "session/prompt", other.Params(object{"prompt": rewound.Prompt}), nil), acp.CodeInvalidParams, "may have been deleted")
}

func TestPreviewsAndReferencesThatLeadNowhere(t *testing.T) {
	b := start(t)
	s := b.dial().New("")
	s.Prompt("Look", pictureOf(1024, 256), blob("a.zip", "AAAA"), acp.ContentBlock{Type: acp.BlockImage, MimeType: "image/png", Data: "not base64!"})
	b = b.restart()
	s = b.dialForReferences().Session(s.ID)
	s.Load(nil)
	id := func(i int) string { return media(s.Timeline())[i].Meta.Bridge.Reference.ID }
	_, preview := b.fetch(id(0) + "/preview")
	config, format, err := image.DecodeConfig(bytes.NewReader(preview))
	check(t, err)
	equal(t, []any{format, config.Width, config.Height}, []any{"jpeg", 512, 128})
	for path, want := range map[string]int{
		id(1) + "/preview": 422, id(2): 422, id(0) + "0": 404, "x" + id(0): 404, s.ID + ".99999.00": 404, s.ID + ".-1.00": 404, "nonsense": 404,
	} {
		if status, body := b.fetch(path); status != want {
			t.Errorf("%s: got %d %.80s, want %d", path, status, body, want)
		}
	}
}

func TestThumbnailsAreOfTheLastFewPicturesOfTheTail(t *testing.T) {
	b := start(t)
	s := b.dialForReferences().New("")
	turn := s.Send(testagent.Manual)
	agent := receive(t, b.a.Turns)
	show := func(block acp.ContentBlock) { agent.Update(acp.Chunk{Speaker: acp.Agent, Content: block}) }
	show(pictureOf(300, 300))
	show(pictureOf(1024, 1024)) // a page of the log to itself
	show(pictureOf(512, 128))
	agent.Update(acp.ToolCall{ID: "abridged", Title: "Look", Status: acp.Completed, Content: []acp.ToolContent{acp.Output(pictureOf(256, 512))}})
	show(acp.ContentBlock{Type: acp.BlockImage, MimeType: "image/png", Data: "AAAA"})
	show(blob("a.zip", "AAAA"))
	agent.End(nil)
	turn.End()
	tl := s.Timeline()
	names := map[string]string{tl.Calls()[0].Content[0].Content.Meta.Bridge.Reference.ID: "tall"}
	for i, name := range []string{"oldest", "square", "wide"} {
		names[media(tl)[i].Meta.Bridge.Reference.ID] = name
	}
	thumbnails := func(afterSeq, tail int64) (got []string) {
		s.Must("_bridge/history/thumbnails", s.Params(object{"afterSeq": afterSeq, "tail": tail}), nil)
		for s.Untaken("_bridge/thumbnail") > 0 {
			var thumbnail api.ThumbnailParams
			s.Next("_bridge/thumbnail", &thumbnail)
			config, _, err := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(thumbnail.Image)))
			check(t, err)
			got = append(got, fmt.Sprint(names[thumbnail.ID], " ", config.Width, config.Height))
		}
		return got
	}
	wide, err := strconv.ParseInt(strings.Split(media(tl)[2].Meta.Bridge.Reference.ID, ".")[1], 10, 64)
	check(t, err)
	equal(t, thumbnails(0, 1000), []string{"tall 64 128", "wide 128 32", "square 128 128"})
	equal(t, thumbnails(0, tl.Seq()-wide+1), []string{"tall 64 128", "wide 128 32"})
	equal(t, thumbnails(wide, 40), []string{"tall 64 128"})
	equal(t, len(thumbnails(tl.Seq(), 40)), 0)
	refused(t, s.Try("_bridge/history/thumbnails", s.Params(object{"tail": -1}), nil), acp.CodeInvalidParams, "negative")
}
