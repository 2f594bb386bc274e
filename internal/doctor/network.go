package doctor

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"acpbridge/internal/checkup"
	"acpbridge/internal/server"
)

const (
	portCheck        checkup.Check = "port"
	certificateCheck checkup.Check = "certificate"
	reachCheck       checkup.Check = "reachability"

	// answerLimit is how long a server, or a proxy before it, has to answer.
	answerLimit = 10 * time.Second
	// renewalNotice is how long before a certificate's end it is warned of.
	renewalNotice = 14 * 24 * time.Hour
)

// A Front is how a server meets the network, as the flags of serve say.
type Front struct {
	Listen, CertFile, KeyFile, PublicURL string
}

// AnyPort returns f with a port that is sure to be free.
func (f Front) AnyPort() Front {
	if host, _, err := net.SplitHostPort(f.Listen); err == nil {
		f.Listen = net.JoinHostPort(host, "0")
	}
	return f
}

// Idle takes the port for a moment, as a server that starts would.
func (f Front) Idle(ctx context.Context) []checkup.Finding {
	listener, err := server.Listen(ctx, f.Listen, f.CertFile, f.KeyFile)
	if err != nil {
		if strings.Contains(err.Error(), "TLS certificate") {
			return []checkup.Finding{certificateCheck.Failed(err.Error(), "give --tls-cert and --tls-key a certificate and its own key, both in PEM")}
		}
		return []checkup.Finding{portCheck.Failed(err.Error(), "give --listen an address of this computer with a free port above 1023, such as 127.0.0.1:9100")}
	}
	defer listener.Close()
	found := append([]checkup.Finding{portCheck.Passed("%s is free", f.Listen)}, certificate(listener.Certificate(), time.Now())...)
	switch address, err := listener.Address(f.PublicURL); {
	case err != nil:
		return append(found, reachCheck.Failed(err.Error(), "give the address at which your proxy or tunnel serves Bridge"))
	case f.PublicURL != "":
		return append(found, reachCheck.Noted(redacted(address.URL)+" cannot be tried while no server runs", "start Bridge"))
	default:
		return append(found, direct(address.URL, address.Local, f.CertFile != ""))
	}
}

// direct judges an address that devices reach with no proxy.
func direct(address string, local, tls bool) checkup.Finding {
	switch {
	case local:
		return reachCheck.Noted("from this computer alone, at "+address,
			"for a phone, put a tunnel or proxy in front and name it with --public-url, or use --listen 0.0.0.0:9099 with --tls-cert and --tls-key")
	case !tls:
		return reachCheck.Warned("from the network without TLS, so that anyone there can read the token", "add --tls-cert and --tls-key, unless that network is a VPN")
	default:
		return reachCheck.Passed("from the network at %s, if no firewall is in the way", address)
	}
}

// certificate examines a certificate in DER, if there is one.
func certificate(der []byte, now time.Time) []checkup.Finding {
	if der == nil {
		return nil
	}
	const renew = "renew it, and restart Bridge"
	c, err := x509.ParseCertificate(der)
	if err != nil {
		return []checkup.Finding{certificateCheck.Failed(err.Error(), renew)}
	}
	end := c.NotAfter.Format(time.DateOnly)
	found := certificateCheck.Passed("valid until %s", end)
	switch {
	case now.Before(c.NotBefore):
		found = certificateCheck.Failed("not valid before "+c.NotBefore.Format(time.DateTime), "set this computer's clock, or "+renew)
	case now.After(c.NotAfter):
		found = certificateCheck.Failed("expired on "+end, renew)
	case now.Add(renewalNotice).After(c.NotAfter):
		found = certificateCheck.Warned("expires on "+end, renew)
	}
	return []checkup.Finding{found}
}

// reach examines how devices get to the server that runs at a WebSocket URL.
func (f Front) reach(ctx context.Context, socket string) checkup.Finding {
	if f.PublicURL != "" {
		if err := askHealth(ctx, f.PublicURL); err != nil {
			return reachCheck.Failed(fmt.Sprintf("%s does not lead to Bridge: %v", redacted(f.PublicURL), err),
				"start the proxy or tunnel and point it at "+f.Listen+", or correct --public-url")
		}
		return reachCheck.Passed("%s answers", redacted(f.PublicURL))
	}
	own, err := url.Parse(socket)
	if err != nil {
		return reachCheck.Failed(err.Error(), "restart Bridge")
	}
	tls := own.Scheme == "wss"
	own.Scheme, own.Path = strings.Replace(own.Scheme, "ws", "http", 1), "/"
	if host, _, err := net.SplitHostPort(f.Listen); err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		return direct("port "+own.Port()+" of every interface", false, tls)
	}
	return direct(own.String(), net.ParseIP(own.Hostname()).IsLoopback(), tls)
}

// askHealth sends no token, since the address may be a stranger's.
func askHealth(ctx context.Context, base string) error {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(base, "/")+"/healthz", nil)
	if err != nil {
		return errors.New("it is not a URL")
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the URL
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(io.LimitReader(response.Body, 16)); string(body) != "ok\n" {
		return fmt.Errorf("something else answers there, with %s", response.Status)
	}
	return nil
}

func redacted(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "--public-url"
	}
	u.User = nil
	return u.String()
}
