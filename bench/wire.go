package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/url"
	"sync/atomic"
	"time"
)

// A meter is a relay for one connection that counts what the server sends.
type meter struct {
	net.Listener
	bytes atomic.Int64
}

func newMeter(serverURL string) (*meter, error) {
	address, err := url.Parse(serverURL)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	m := &meter{Listener: listener}
	go m.relay(address.Host)
	return m, nil
}

// relay runs until either side hangs up. The client notices any failure.
func (m *meter) relay(address string) {
	near, err := m.Accept()
	if err != nil {
		return
	}
	defer near.Close()
	far, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer far.Close()
		_, _ = io.Copy(far, near)
	}()
	_, _ = io.Copy(io.MultiWriter(m, near), far)
}

func (m *meter) Write(b []byte) (int, error) {
	m.bytes.Add(int64(len(b)))
	return len(b), nil
}

// wireShare compares the bytes on the wire with those of the JSON, for an answer whose
// tokens come one at a time. Each token holds the time, so it repeats less than a word does.
func wireShare(ctx context.Context, l lab) (sample, error) {
	const n, rate = 500, 100
	var wire, plain, frames float64
	s, err := l.visit(ctx, lab.startBridge, func(driver *caller) (time.Duration, error) {
		m, err := newMeter(driver.server.url)
		if err != nil {
			return 0, err
		}
		defer m.Close()
		c, err := dial(ctx, &server{url: "ws://" + m.Addr().String(), token: driver.server.token, remote: true})
		if err != nil {
			return 0, err
		}
		defer c.socket.Close()
		session, err := c.open(l.dir)
		if err != nil {
			return 0, err
		}
		before, began := m.bytes.Load(), time.Now()
		updates, err := c.call("session/prompt", prompt(session, fmt.Sprint("paced ", n, " ", rate)), nil)
		all := bytes.Join(updates, nil)
		if got := len(stamp.FindAll(all, -1)); err == nil && got != n {
			err = fmt.Errorf("%d of %d chunks arrived", got, n)
		}
		wire, plain, frames = float64(m.bytes.Load()-before), float64(len(all)), float64(len(updates))
		return time.Since(began), err
	})
	s.figures = []figure{{wire / plain, "%.2f× its JSON"}, {wire / frames, "%.0f bytes an update"}, {plain / frames, "%.0f of JSON"}}
	return s, err
}

// compressed measures a row with clients that all offer compression.
func compressed(measure func(context.Context, lab) (sample, error)) func(context.Context, lab) (sample, error) {
	return func(ctx context.Context, l lab) (sample, error) {
		l.remote = true
		return measure(ctx, l)
	}
}
