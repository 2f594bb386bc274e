package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"acpbridge/acp"
	"acpbridge/internal/storage/datadir"
)

const (
	// defaultWait is how long a client that has lost its server waits for another.
	// It leaves a person the time to start one by hand.
	defaultWait = time.Minute
	// briefWait is how long a new command waits for a server that may be about to start.
	briefWait = time.Second
	// startWait is how long it waits for one that is starting.
	startWait = 15 * time.Second
	// quietWait is how long a gap lasts before the user is told of it.
	quietWait = 2 * time.Second
	// The pause between attempts is a tenth of the time waited so far, within these bounds.
	minPause, maxPause = 10 * time.Millisecond, 500 * time.Millisecond
)

// A Dialer makes connections that outlast a restart of the server.
type Dialer struct {
	// Find looks the server up for each attempt, since its port may change.
	Find func() (Target, error)
	// Warn tells the user of a long gap, and of what was lost in one.
	Warn func(string)
}

// Connect is [Target.Connect] on a [Conn].
func (d Dialer) Connect(ctx context.Context, handle func(*acp.Request)) (*Client, error) {
	conn, err := d.Dial(ctx)
	if err != nil {
		return nil, err
	}
	return Greet(ctx, conn, conn.Close, handle)
}

// Dial connects to the server. It waits for one that is restarting, but fails at
// once if the last one was stopped. ctx does not apply to the connection.
func (d Dialer) Dial(ctx context.Context) (*Conn, error) {
	wait, err := reconnectWait()
	if err != nil {
		return nil, err
	}
	start := time.Now()
	for deadline := start; ; {
		socket, err := d.dialOnce(ctx)
		if err == nil {
			return newConn(d, socket, wait), nil
		}
		switch outlookOf(err) {
		case serverStarting:
			deadline = time.Now().Add(briefWait)
		case serverMayStart:
			if deadline.Equal(start) {
				deadline = start.Add(briefWait)
			}
		case noServer:
		}
		if !time.Now().Before(deadline) || time.Since(start) > startWait || !pause(ctx, start) {
			return nil, err
		}
	}
}

// An outlook is what a failure to connect says of the next attempt.
type outlook int

const (
	noServer outlook = iota
	serverMayStart
	serverStarting
)

func outlookOf(err error) outlook {
	absent, _ := errors.AsType[*datadir.NoServerError](err)
	_, unreachable := errors.AsType[*net.OpError](err)
	switch {
	case absent != nil && absent.Starting:
		return serverStarting
	case absent != nil && absent.Killed, unreachable, IsCutOff(err):
		return serverMayStart
	default:
		return noServer
	}
}

// redial connects to the server that follows a lost one.
func (d Dialer) redial(ctx context.Context, wait time.Duration) (*Socket, error) {
	start, warned := time.Now(), false
	for pause(ctx, start) {
		socket, err := d.dialOnce(ctx)
		switch waited := time.Since(start); {
		case err == nil || errors.Is(err, ErrRefused):
			return socket, err
		case waited > wait:
			return nil, fmt.Errorf("lost the connection to Bridge, and it did not come back within %v: %w", wait, err)
		case waited > quietWait && !warned:
			warned = true
			d.Warn(fmt.Sprintf("lost the connection to Bridge; waiting up to %v for it to come back", wait))
		}
	}
	return nil, ctx.Err()
}

func (d Dialer) dialOnce(ctx context.Context) (*Socket, error) {
	target, err := d.Find()
	if err != nil {
		return nil, err
	}
	return target.Dial(ctx)
}

// pause waits until the next attempt is due, and reports false if ctx ends first.
func pause(ctx context.Context, start time.Time) bool {
	select {
	case <-time.After(min(max(time.Since(start)/10, minPause), maxPause)):
		return true
	case <-ctx.Done():
		return false
	}
}

func reconnectWait() (time.Duration, error) {
	value := strings.TrimSpace(os.Getenv("BRIDGE_RECONNECT"))
	if value == "" {
		return defaultWait, nil
	}
	wait, err := time.ParseDuration(strings.ToLower(value))
	if err != nil || wait < 0 {
		return 0, fmt.Errorf("BRIDGE_RECONNECT is %q; it must be a time such as 30s or 10m", value)
	}
	return wait, nil
}
