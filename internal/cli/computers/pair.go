package computers

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"acpbridge/acp"
	"acpbridge/internal/api"
	"acpbridge/internal/api/client"
	"acpbridge/internal/text"
)

const (
	// pairTimeout allows for a poor link.
	pairTimeout = 20 * time.Second
	// probeTimeout is how long a list or a removal waits for a computer that may be asleep.
	probeTimeout = 3 * time.Second
	// maxAnswer is ample for a token, or for the reason why there is none.
	maxAnswer = 4 << 10
	// maxReason is how much of a refusal is shown. It may be a proxy's whole page.
	maxReason = 200
)

// An Invitation says where to pair, and with which code.
type Invitation struct {
	Page *url.URL
	Code string
}

// ParseInvitation reads a pairing link, or an address and a code.
func ParseInvitation(link, code string) (Invitation, error) {
	page, err := url.Parse(strings.TrimSpace(link))
	if err != nil || page.Scheme != "http" && page.Scheme != "https" || page.Host == "" || page.User != nil || page.RawQuery != "" {
		return Invitation{}, errors.New("the address must look like https://desk.example or http://192.168.1.20:9099")
	}
	fragment, _ := url.ParseQuery(page.Fragment) // all that matters is whether it has a code
	if code = cmp.Or(code, fragment.Get("pair")); code == "" {
		return Invitation{}, errors.New(`the code is missing; give the whole link that "bridge pair" prints there, or the address and then the code`)
	}
	return Invitation{&url.URL{Scheme: page.Scheme, Host: strings.ToLower(page.Host), Path: strings.TrimRight(page.Path, "/") + "/"}, code}, nil
}

// Add pairs with a computer and saves it, by default under its host name. One that is
// saved at that address gets the new token. One that is saved at another is refused.
func (d Dir) Add(ctx context.Context, invitation Invitation, name, deviceName string) (c Computer, err error) {
	saved, err := d.List()
	if err != nil {
		return c, err
	}
	var previous Computer
	if i := slices.IndexFunc(saved, func(s Computer) bool { return s.URL == invitation.Page.String() }); i >= 0 {
		previous = saved[i]
		saved = slices.Delete(saved, i, i+1)
	}
	if name == "" || strings.EqualFold(name, previous.Name) {
		name = previous.Name
	} else if name, err = d.freeName(name); err != nil { // before the code is used up
		return c, err
	}
	ctx, cancel := context.WithTimeout(ctx, pairTimeout)
	defer cancel()
	if c, err = redeem(ctx, invitation, deviceName); err != nil {
		return c, err
	}
	if err = c.identify(ctx); err == nil {
		err = refuseDouble(c, saved)
	}
	if err == nil {
		c.Name = cmp.Or(name, d.defaultName(c.HostName, invitation.Page.Hostname()))
		err = d.save(c)
	}
	if err != nil {
		_ = c.Revoke(ctx) // if this fails, the token is known to nobody
		return c, err
	}
	if previous.Name == "" {
		return c, nil
	}
	if previous.Key == c.Key { // or another computer has the address now, and must not see the old token
		_ = previous.Revoke(ctx) // it has usually been revoked already
	}
	if previous.Name != c.Name {
		err = d.Remove(previous)
	}
	return c, err
}

// refuseDouble goes by the host name too, since a backup carries its key to another computer.
func refuseDouble(c Computer, saved []Computer) error {
	for _, s := range saved {
		if s.Key == c.Key && s.HostName == c.HostName {
			return fmt.Errorf("that computer is already saved as %q, at %s; to change its address, first run: bridge computers remove %[1]s", s.Name, s.URL)
		}
	}
	return nil
}

// defaultName returns the first of the names that is valid, with a number if it is taken.
func (d Dir) defaultName(hostName, inAddress string) string {
	short, _, _ := strings.Cut(hostName, ".")
	first, _ := cleanName(short) // an invalid one is empty
	second, _ := cleanName(inAddress)
	base := cmp.Or(first, second, "computer")
	for name, n := base, 2; ; name, n = fmt.Sprintf("%.50s-%d", base, n), n+1 {
		if _, err := d.freeName(name); err == nil {
			return name
		}
	}
}

// redeem trades a code for a token.
func redeem(ctx context.Context, invitation Invitation, deviceName string) (Computer, error) {
	c, host := Computer{URL: invitation.Page.String()}, invitation.Page.Host
	body, err := json.Marshal(api.PairRequest{Code: invitation.Code, Name: deviceName})
	if err != nil {
		return c, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+"pair", bytes.NewReader(body))
	if err != nil {
		return c, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.Target().HTTPClient().Do(request)
	if err != nil {
		return c, fmt.Errorf("cannot reach Bridge at %s: %w", host, errors.Unwrap(err))
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err != nil {
		return c, fmt.Errorf("read the answer of %s: %w", host, err)
	}
	if response.StatusCode != http.StatusOK {
		return c, fmt.Errorf("%s answered %s: %s", host, response.Status, text.Line(string(answer), maxReason))
	}
	var issued api.DeviceToken
	if json.Unmarshal(answer, &issued) != nil || issued.Token == "" {
		return c, fmt.Errorf("%s did not answer as Bridge does; check the address", host)
	}
	c.DeviceID, c.Token = issued.DeviceID, issued.Token
	return c, nil
}

// identify asks the computer for its host name and its key.
func (c *Computer) identify(ctx context.Context) error {
	conn, err := c.Target().Connect(ctx, nil)
	if err != nil {
		return err
	}
	defer conn.Close()
	push, err := api.PushStatus.Call(ctx, conn, api.Empty{})
	c.HostName, c.Key = conn.Server.AgentCapabilities.Meta.Bridge.HostName, push.Key
	return err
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
