// Package client connects Bridge's own commands to a running server.
//
// A [Dialer] makes connections that outlast a restart of the server. A [Target]
// makes plain ones, to one address.
package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/coder/websocket"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/storage/datadir"
	"acpbridge/internal/text"
)

// dialTimeout is how long a server has to accept a connection.
const dialTimeout = 10 * time.Second

// maxReason is how much of a refusal is shown. It may be a proxy's whole page.
const maxReason = 200

var (
	// ErrRefused is the one failure to connect that no later attempt can fix.
	ErrRefused = errors.New("refused the token")
	// errUnavailable is the answer of a server that is restarting or full, or of a proxy whose server is away.
	errUnavailable = errors.New("is not available")
)

// A Target is a server and the token for it.
type Target struct {
	datadir.Server
	Token string
	// Remote says that a loopback address may be a tunnel to another computer.
	Remote bool
	Saved  string // its name, if it is a saved computer
	// Verify, if set, is called before the token is sent, and its error keeps the token back.
	Verify func(context.Context) error
}

// Find returns the server that BRIDGE_URL and BRIDGE_TOKEN name, or else the
// one that runs on dir. The stored token is never sent to BRIDGE_URL.
func Find(dir datadir.Dir) (t Target, err error) {
	t.URL, t.Token = os.Getenv("BRIDGE_URL"), strings.TrimSpace(os.Getenv("BRIDGE_TOKEN"))
	if t.Remote = t.URL != ""; t.Remote {
		return t, nil
	}
	if t.Server, err = dir.Server(); err != nil || t.Token != "" {
		return t, err
	}
	if t.Token, err = dir.Token(); err != nil {
		return t, fmt.Errorf("%w; if the server was given BRIDGE_TOKEN, set it here too", err)
	}
	return t, nil
}

// A Socket is a connection to a server, as an [acp.Transport].
type Socket struct {
	ws      *websocket.Conn
	writers atomic.Int32 // calls of Write that have not returned
}

// Dial connects to the target.
func (t Target) Dial(ctx context.Context) (*Socket, error) {
	address, err := url.Parse(t.URL)
	if err != nil || address.Host == "" {
		return nil, errors.New("BRIDGE_URL must look like ws://127.0.0.1:9099/acp")
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	if t.Verify != nil {
		if err := t.Verify(ctx); err != nil {
			return nil, err
		}
	}
	socket := &Socket{}
	ws, response, err := websocket.Dial(ctx, t.URL, &websocket.DialOptions{ //nolint:bodyclose // the library owns it
		HTTPClient:      t.HTTPClient(),
		HTTPHeader:      http.Header{"Authorization": {"Bearer " + t.Token}},
		CompressionMode: t.compression(address.Hostname()),
		OnPingReceived:  socket.answersPing,
	})
	if err == nil {
		ws.SetReadLimit(-1)
		socket.ws = ws
		return socket, nil
	}
	if response != nil && response.StatusCode == http.StatusUnauthorized {
		if t.Saved != "" {
			return nil, fmt.Errorf(`%s %w; run "bridge pair" there, and then here: bridge computers add LINK`, t.Saved, ErrRefused)
		}
		return nil, fmt.Errorf("the Bridge at %s %w; set BRIDGE_TOKEN to the one that it uses", address.Host, ErrRefused)
	}
	return nil, Explain(address.Host, response, err)
}

// Explain words an unwanted response from a host, or else the failure to get any.
func Explain(host string, response *http.Response, err error) error {
	if response == nil || response.Body == nil {
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err // without the URL, which may hold a token
		}
		return fmt.Errorf("cannot reach Bridge at %s: %w", host, err)
	}
	start, _ := io.ReadAll(io.LimitReader(response.Body, utf8.UTFMax*maxReason)) // the status alone will do
	reason := text.Line(string(start), maxReason)
	if code := response.StatusCode; code == http.StatusServiceUnavailable || code == http.StatusBadGateway {
		return fmt.Errorf("%s %w, and answered %s: %s", host, errUnavailable, response.Status, reason)
	}
	return fmt.Errorf("%s answered %s: %s", host, response.Status, reason)
}

// compression offers compression to a server on another computer. On this one it only costs time.
func (t Target) compression(host string) websocket.CompressionMode {
	if !t.Remote && net.ParseIP(host).IsLoopback() {
		return websocket.CompressionDisabled
	}
	return websocket.CompressionContextTakeover
}

// answersPing leaves out the pong while a message is being sent, which tells the server
// as much. The library would close the connection if the pong had to wait 5 seconds.
func (s *Socket) answersPing(context.Context, []byte) bool { return s.writers.Load() == 0 }

// HTTPClient returns a client for the target. It follows no redirect, which would take a token or a code elsewhere.
func (t Target) HTTPClient() *http.Client {
	transport := &http.Transport{DisableKeepAlives: true}
	if t.Certificate != nil {
		transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: true, VerifyConnection: t.verifyCertificate} // verifyCertificate pins it instead
	}
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

func (t Target) verifyCertificate(state tls.ConnectionState) error {
	if !bytes.Equal(state.PeerCertificates[0].Raw, t.Certificate) {
		return errors.New("the server's certificate is not the one that Bridge was started with")
	}
	return nil
}

// Read returns the next message.
func (s *Socket) Read() ([]byte, error) {
	_, message, err := s.ws.Read(context.Background())
	return message, err
}

// Write sends a message. Its error is an [acp.ErrClosed], since no WebSocket outlasts a failed write.
func (s *Socket) Write(message []byte) error {
	s.writers.Add(1)
	defer s.writers.Add(-1)
	if err := s.ws.Write(context.Background(), websocket.MessageText, message); err != nil {
		return fmt.Errorf("%w: %w", acp.ErrClosed, err)
	}
	return nil
}

// Close ends the connection at once. Turns that it started go on.
func (s *Socket) Close() { _ = s.ws.CloseNow() } // it may be closed already

// A Client is an initialized ACP connection.
type Client struct {
	*acp.Peer
	Server         api.InitializeResult // what the server said of itself
	closeTransport func()
	done           chan struct{}
	err            error // set before done is closed
}

// Connect dials the target and initializes. The server's requests and
// notifications go to handle, one at a time; if that is nil they are refused.
func (t Target) Connect(ctx context.Context, handle func(*acp.Request)) (*Client, error) {
	socket, err := t.Dial(ctx)
	if err != nil {
		return nil, err
	}
	return Greet(ctx, socket, socket.Close, handle)
}

// Greet is [Target.Connect] for a transport that is open, and that closeTransport closes.
func Greet(ctx context.Context, transport acp.Transport, closeTransport func(), handle func(*acp.Request)) (*Client, error) {
	if handle == nil {
		handle = (*acp.Request).Unknown
	}
	c := &Client{Peer: acp.NewPeer(transport), closeTransport: closeTransport, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.err = c.Serve(handle)
	}()
	params := api.InitializeParams{ProtocolVersion: acp.Version, ClientInfo: api.ClientInfo{Name: "bridge", Version: "1"}}
	var err error
	if c.Server, err = api.Initialize.Call(ctx, c, params); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Done is closed when the connection has ended.
func (c *Client) Done() <-chan struct{} { return c.done }

// Err waits for the connection to end, and says why it did.
func (c *Client) Err() error {
	<-c.done
	return c.err
}

// Close ends the connection, and waits for the handler to return.
func (c *Client) Close() {
	c.closeTransport()
	<-c.done
}

// IsCutOff reports whether a server hung up or turned a connection away for now,
// as one does at any step of connecting or calling while it restarts.
func IsCutOff(err error) bool {
	return errors.Is(err, acp.ErrClosed) || errors.Is(err, io.EOF) || errors.Is(err, errUnavailable)
}

// IsLost reports whether a request failed because its connection was lost, so that
// it may or may not have taken effect.
func IsLost(err error) bool {
	failure, ok := errors.AsType[*acp.Error](err)
	if !ok {
		return false
	}
	var data api.Meta[api.RequestLost]
	encoded, err := json.Marshal(failure.Data)
	return err == nil && json.Unmarshal(encoded, &data) == nil && data.Bridge.Lost
}

// NewSession creates a session in dir and a mode, either of which may be empty
// for the default. It returns its id and its directory.
func (c *Client) NewSession(ctx context.Context, dir, mode string) (id, _ string, err error) {
	created, err := api.NewSession.Call(ctx, c, api.NewSessionParams{Environment: api.Environment{Cwd: dir, MCPServers: []acp.MCPServer{}}})
	if err != nil {
		return "", "", err
	}
	if err := c.SetMode(ctx, created.SessionID, mode); err != nil { // a typo should not leave an empty session behind
		_, deleteErr := api.DeleteSession.Call(ctx, c, api.SessionRef{SessionID: created.SessionID})
		return "", "", errors.Join(err, deleteErr)
	}
	return created.SessionID, created.Meta.Bridge.Dir, nil
}

// SetMode sets a session's mode, unless that is empty.
func (c *Client) SetMode(ctx context.Context, id, mode string) error {
	if mode == "" {
		return nil
	}
	_, err := api.SetMode.Call(ctx, c, api.SetModeParams{SessionRef: api.SessionRef{SessionID: id}, ModeID: strings.ToLower(mode)})
	return err
}
