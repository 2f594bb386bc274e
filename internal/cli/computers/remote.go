package computers

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/api/client"
)

// probeTimeout is how long a list or a removal waits for a computer that may be asleep.
const probeTimeout = 3 * time.Second

// ErrAddressTaken says that what answers at a computer's address is not that computer.
var ErrAddressTaken = errors.New("another server answers")

// request sends no token. It returns a response only if that is 200 OK, and the caller must close its body.
func (c Computer) request(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.Target().HTTPClient().Do(request)
	if err != nil {
		return nil, client.Explain(request.URL.Host, nil, err)
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, client.Explain(request.URL.Host, response, nil)
	}
	return response, nil
}

// keyAtAddress returns the key of whichever Bridge is at the computer's address, or "" if that shows none.
func (c Computer) keyAtAddress(ctx context.Context) (string, error) {
	response, err := c.request(ctx, http.MethodGet, "healthz", nil)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	return response.Header.Get(api.KeyHeader), nil
}

// verify catches a mix-up, as when a tunnel's port or a network's address has gone to
// another Bridge. Anyone can copy the key, so only TLS keeps an impostor out.
func (c Computer) verify(ctx context.Context) error {
	key, err := c.keyAtAddress(ctx)
	if err != nil || key == c.Key || key == "" && c.KeyHidden {
		return err
	}
	return fmt.Errorf("%w at %s, so the token for %s was not sent; "+
		`if %[3]s has moved, run "bridge pair" there, and then here: bridge computers add LINK`, ErrAddressTaken, c.URL, c.Name)
}

// Version connects, and returns the version of Bridge there.
func (c Computer) Version(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	conn, err := c.Target().Connect(ctx, nil)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	return conn.Server.AgentInfo.Version, nil
}

// Revoke has the computer take its token back. It succeeds if the token no longer works.
func (c Computer) Revoke(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	conn, err := c.Target().Connect(ctx, nil)
	if err == nil {
		defer conn.Close()
		if _, err = api.RevokeDevice.Call(ctx, conn, api.RevokeDeviceParams{DeviceID: c.DeviceID}); errors.Is(err, acp.ErrClosed) {
			_, err = c.Version(ctx) // revoking closes the connection, at times before the answer
			if err == nil {
				return errors.New("the connection was lost")
			}
		}
	}
	if errors.Is(err, client.ErrRefused) {
		return nil
	}
	return err
}
