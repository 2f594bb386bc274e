package notify

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"

	"acpbridge/internal/api"
	"acpbridge/internal/reqerr"
	"acpbridge/internal/storage/database"
)

// A Subscription is where a device takes Web Push messages.
type Subscription struct {
	Device, Endpoint  string
	PublicKey, Secret string // in base64url, as the browser gave them
}

func subscriptions(ctx context.Context, db *database.DB) ([]Subscription, error) {
	all, err := database.Collect(ctx, db, func(s *Subscription) []any { return []any{&s.Device, &s.Endpoint, &s.PublicKey, &s.Secret} },
		`SELECT device, endpoint, public_key, secret FROM push_subscriptions`)
	if err != nil {
		return nil, fmt.Errorf("read subscriptions: %w", err)
	}
	return all, nil
}

// A subscriber is a device that takes push messages.
type subscriber struct {
	Subscription
	*sender
	life context.Context // ends when it is replaced, dropped or revoked
	end  context.CancelFunc
}

// Key returns the public key of the notifications, which lasts as long as the database.
func (n *Notifier) Key() string { return n.key.public }

// Status returns what a device needs to know to subscribe.
func (n *Notifier) Status(device string) api.PushStatusResult {
	status := api.PushStatusResult{Key: n.Key(), Webhook: n.hasWebhook()}
	if s := n.subscriber(device); s != nil {
		status.Endpoint = s.Endpoint
	}
	return status
}

// Subscribe stores a subscription, in place of any with the same device or endpoint.
func (n *Notifier) Subscribe(s Subscription) error {
	if n.config.Devices.Get(s.Device) == nil {
		return reqerr.Invalidf("only a paired device can subscribe; get a token for it from `bridge pair`")
	}
	if err := checkSubscription(s); err != nil {
		return err
	}
	n.subscribing.Lock()
	defer n.subscribing.Unlock()
	if present := n.subscriber(s.Device); present != nil && present.Subscription == s {
		return nil // and what waits for it stays
	}
	if err := n.config.DB.ExecDurably(`REPLACE INTO push_subscriptions VALUES (?, ?, ?, ?)`, s.Device, s.Endpoint, s.PublicKey, s.Secret); err != nil {
		return err
	}
	n.startSubscriber(s)
	return nil
}

// Unsubscribe removes a device's subscription, if it has one.
func (n *Notifier) Unsubscribe(device string) error {
	if s := n.subscriber(device); s != nil {
		return n.drop(s)
	}
	return nil
}

// Test sends a device a notification at once, and returns the error if it was not taken.
func (n *Notifier) Test(ctx context.Context, device string) error {
	s := n.subscriber(device)
	if s == nil {
		return reqerr.Invalidf("this device has no subscription; turn notifications on")
	}
	if err := s.send(ctx, newNotice("", "", "Bridge", api.PushFinished, "Notifications work on this device.")); err != nil {
		return reqerr.Invalidf("the browser's push service did not take the notification: %v", err)
	}
	return nil
}

// current returns the subscribers that are still valid.
func (n *Notifier) current() []*subscriber {
	n.mu.Lock()
	defer n.mu.Unlock()
	maps.DeleteFunc(n.subscribers, func(_ string, s *subscriber) bool { return s.life.Err() != nil })
	return slices.Collect(maps.Values(n.subscribers))
}

func (n *Notifier) subscriber(device string) *subscriber {
	for _, s := range n.current() {
		if s.Device == device {
			return s
		}
	}
	return nil
}

// startSubscriber starts sending to a subscription that is stored.
func (n *Notifier) startSubscriber(stored Subscription) {
	device := n.config.Devices.Get(stored.Device)
	n.mu.Lock()
	defer n.mu.Unlock()
	if device == nil || n.life.Err() != nil {
		return
	}
	for _, other := range n.subscribers {
		if other.Device == stored.Device || other.Endpoint == stored.Endpoint {
			other.end()
		}
	}
	s := &subscriber{Subscription: stored}
	s.life, s.end = context.WithCancel(device.Valid)
	s.sender = newSender("device "+s.Device, func(ctx context.Context, next notice) error { return n.sendTo(ctx, s, next) })
	n.subscribers[s.Device] = s
	n.tasks.Go(func() {
		defer context.AfterFunc(n.life, s.end)()
		s.run(s.life)
	})
}

func (n *Notifier) sendTo(ctx context.Context, s *subscriber, next notice) error {
	err := n.postPush(ctx, s.Subscription, next)
	if f, _ := errors.AsType[failure](err); f.status == http.StatusNotFound || f.status == http.StatusGone {
		slog.Info("dropping a subscription that is gone", "device", s.Device)
		return errors.Join(err, n.drop(s))
	}
	return err
}

func (n *Notifier) drop(s *subscriber) error {
	n.subscribing.Lock()
	defer n.subscribing.Unlock()
	if s.life.Err() != nil { // the row is gone, or is its successor's
		return nil
	}
	if err := n.config.DB.ExecDurably(`DELETE FROM push_subscriptions WHERE endpoint = ?`, s.Endpoint); err != nil {
		return err
	}
	s.end()
	return nil
}
