package server

import (
	"acpbridge/acp"
	"acpbridge/session"
)

// setting is what a client says about where a session works.
type setting struct {
	Cwd        string          `json:"cwd"`
	MCPServers []acp.MCPServer `json:"mcpServers"`
}

// dir returns the directory, or "" for none. Phones send "/" when the user has not chosen one.
func (s setting) dir() string {
	if s.Cwd == "/" {
		return ""
	}
	return s.Cwd
}

// opened is the result of new, load and resume.
type opened struct {
	SessionID string                 `json:"sessionId,omitempty"`
	Modes     acp.Modes              `json:"modes"`
	Options   []acp.ConfigOption     `json:"configOptions"`
	Meta      ours[session.Snapshot] `json:"_meta"`
}

func openedAs(id string, now session.Snapshot) opened {
	return opened{SessionID: id, Modes: now.Modes, Options: now.Options, Meta: ours[session.Snapshot]{now}}
}

// open attaches the connection after one seq, replays up to another, and then
// answers with result.
func (c *conn) open(s session.Session, afterSeq, replayTo int64, result opened) (any, error) {
	a, err := c.attach(s, afterSeq)
	return later(func(reply func(any, error)) {
		a.run(replayTo, func(err error) { reply(result, err) })
	}), err
}

func (c *conn) newSession(p setting) (any, error) {
	s, err := c.hub.Create(p.dir(), p.MCPServers)
	if err != nil {
		return nil, err
	}
	now, err := s.Snapshot()
	if err != nil {
		return nil, err
	}
	return c.open(s, 0, 0, openedAs(s.ID(), now)) // its first updates follow the result, which names it
}

type loadParams struct {
	target
	setting
	Meta ours[struct {
		AfterSeq int64  `json:"afterSeq"`
		Tail     *int64 `json:"tail"`
	}] `json:"_meta"`
}

func (c *conn) reopen(p loadParams) (session.Snapshot, error) {
	if err := c.session(p.target).Reopen(p.dir(), p.MCPServers); err != nil {
		return session.Snapshot{}, err
	}
	return c.session(p.target).Snapshot()
}

func (c *conn) load(p loadParams) (any, error) {
	after, tail := p.Meta.Bridge.AfterSeq, p.Meta.Bridge.Tail
	if after < 0 || tail != nil && *tail < 0 {
		return nil, acp.Errorf(acp.CodeInvalidParams, "afterSeq and tail cannot be negative")
	}
	now, err := c.reopen(p)
	if err != nil {
		return nil, err
	}
	if tail != nil {
		after = max(after, now.Seq-*tail)
	}
	return c.open(c.session(p.target), after, now.Seq, openedAs("", now))
}

func (c *conn) resume(p loadParams) (any, error) {
	now, err := c.reopen(p)
	if err != nil || c.attachment(p.SessionID) != nil { // moving a cursor would skip what it has yet to send
		return openedAs("", now), err
	}
	return c.open(c.session(p.target), now.Seq, now.Seq, openedAs("", now))
}

// closeSession only detaches: the session and its turn go on.
func (c *conn) closeSession(p target) (any, error) {
	a := c.attachment(p.SessionID)
	if a == nil {
		return nil, nil
	}
	a.stop()
	return slowly(func() (any, error) {
		<-a.done
		return nil, nil
	}), nil
}

func (c *conn) deleteSession(p target) (any, error) {
	return slowly(func() (any, error) { return nil, c.session(p).Delete() }), nil
}

func (c *conn) stopAgents(p target) (any, error) {
	return slowly(func() (any, error) { return nil, c.session(p).StopAgents() }), nil
}

type labelParams struct {
	target
	Title *string  `json:"title"`
	Tags  []string `json:"tags"`
}

func (c *conn) label(p labelParams) (any, error) {
	if p.Title == nil && p.Tags == nil {
		return nil, acp.Errorf(acp.CodeInvalidParams, "give a title, tags, or both")
	}
	return nil, c.session(p.target).Label(p.Title, p.Tags)
}

// listed is a session as session/list shows it.
type listed struct {
	SessionID string         `json:"sessionId"`
	Cwd       string         `json:"cwd"`
	Title     string         `json:"title,omitempty"`
	UpdatedAt string         `json:"updatedAt"`
	Meta      ours[standing] `json:"_meta"`
}

type standing struct {
	State  session.State `json:"state"`
	Mode   string        `json:"mode,omitempty"`
	Tags   []string      `json:"tags,omitempty"`
	Resume string        `json:"resumeCommand,omitempty"`
}

func listedAs(info session.Info) listed {
	return listed{
		SessionID: info.ID, Cwd: info.Dir, Title: info.Title,
		UpdatedAt: isoTime(info.UpdatedAt),
		Meta:      ours[standing]{standing{State: info.State, Mode: info.Mode, Tags: info.Tags, Resume: info.Resume}},
	}
}

type listParams struct {
	setting
	Cursor string `json:"cursor"`
}

func (c *conn) list(p listParams) (any, error) {
	page, next, err := c.hub.List(c.ctx, p.dir(), p.Cursor)
	result := struct {
		Sessions []listed `json:"sessions"`
		Next     string   `json:"nextCursor,omitempty"`
	}{make([]listed, len(page)), next}
	for i, info := range page {
		result.Sessions[i] = listedAs(info)
	}
	return result, err
}

// watch has the connection told of every change to the list of sessions from now on.
func (c *conn) watch(struct{}) (any, error) {
	if c.watching {
		return nil, nil
	}
	c.watching = true
	w := c.hub.Watch()
	return later(func(reply func(any, error)) {
		defer w.Close()
		reply(nil, nil)
		for changes, err := w.Next(c.ctx); err == nil; changes, err = w.Next(c.ctx) {
			for _, info := range changes {
				_ = c.peer.Notify("_bridge/session/changed", listedAs(info)) // a broken connection ends the watch
			}
		}
	}), nil
}
