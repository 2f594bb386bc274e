package computers

import (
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

	"acpbridge/internal/api"
	"acpbridge/internal/api/client"
)

const (
	// pairTimeout allows for a poor link.
	pairTimeout = 20 * time.Second
	// maxAnswer is ample for a token.
	maxAnswer = 4 << 10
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

// Add pairs with a computer and saves it, by default under its host name. One that is saved already,
// at any address, keeps its name unless another is given, and its old token is revoked.
// Add also returns what was saved of it before, or else a zero Computer.
func (d Dir) Add(ctx context.Context, invitation Invitation, name, deviceName string) (c, previous Computer, err error) {
	saved, err := d.List()
	if err == nil && name != "" {
		name, err = cleanName(name)
	}
	if err != nil {
		return c, previous, err
	}
	ctx, cancel := context.WithTimeout(ctx, pairTimeout)
	defer cancel()
	c = Computer{Name: cmp.Or(name, invitation.Page.Host), URL: invitation.Page.String()}
	if c.Key, err = c.keyAtAddress(ctx); err != nil {
		return c, previous, fmt.Errorf("%w; check the address", err)
	}
	c.KeyHidden = c.Key == ""
	if !c.KeyHidden && slices.ContainsFunc(saved, func(s Computer) bool { return s.Name == name && s.Key != c.Key }) {
		return c, previous, errNameTaken(name) // before the code is used up
	}
	if err := c.redeem(ctx, invitation.Code, deviceName); err != nil {
		return c, previous, err
	}
	conn, err := c.Target().Connect(ctx, nil)
	if err != nil {
		return c, previous, err
	}
	defer conn.Close()
	err = c.identify(ctx, conn)
	if i := slices.IndexFunc(saved, c.isSame); i >= 0 {
		previous = saved[i]
	}
	if err == nil {
		c.Name = cmp.Or(name, previous.Name, d.defaultName(c.HostName, invitation.Page.Hostname()))
		err = d.replace(previous, c)
	}
	unused := previous.DeviceID
	if err != nil {
		unused = c.DeviceID
	}
	if unused != "" { // it may have been revoked already, and in any case its token is now known to nobody
		_, _ = api.RevokeDevice.Call(ctx, conn, api.RevokeDeviceParams{DeviceID: unused})
	}
	return c, previous, err
}

// isSame does not go by the key alone, since a backup carries that to another computer.
func (c Computer) isSame(other Computer) bool {
	return c.Key == other.Key && (c.URL == other.URL || c.HostName == other.HostName)
}

// replace saves c in the place of previous, which may be zero, but of no other computer.
func (d Dir) replace(previous, c Computer) (err error) {
	switch previous.Name {
	case c.Name:
	case "":
		_, err = d.freeName(c.Name)
	default:
		_, err = d.Rename(previous, c.Name)
	}
	if err != nil {
		return err
	}
	return d.save(c)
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
func (c *Computer) redeem(ctx context.Context, code, deviceName string) error {
	body, err := json.Marshal(api.PairRequest{Code: code, Name: deviceName})
	if err != nil {
		return err
	}
	response, err := c.request(ctx, http.MethodPost, "pair", body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var issued api.DeviceToken
	if json.NewDecoder(io.LimitReader(response.Body, maxAnswer)).Decode(&issued) != nil || issued.Token == "" {
		return fmt.Errorf("%s did not answer as Bridge does; check the address", c.URL)
	}
	c.DeviceID, c.Token = issued.DeviceID, issued.Token
	return nil
}

// identify asks the computer for its host name and its key.
func (c *Computer) identify(ctx context.Context, conn *client.Client) error {
	push, err := api.PushStatus.Call(ctx, conn, api.Empty{})
	c.HostName, c.Key = conn.Server.AgentCapabilities.Meta.Bridge.HostName, push.Key
	return err
}
