// Package notify tells a person who is away that an agent needs them: by Web
// Push to the browsers that asked for it, and by a webhook.
//
// Nothing waits for a notification. Each receiver has a bounded queue and a
// goroutine of its own, so a slow one holds up no session and no other receiver.
// A notice is tried again only if it surely did not arrive, so none arrives
// twice. Nothing is kept for after a restart. No URL of a receiver, each of which
// is a secret, stands in an error or the log.
package notify

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"acpbridge/internal/server/pairing"
	"acpbridge/internal/storage/database"
	"acpbridge/internal/terminal"
	"acpbridge/session"
)

// defaultHold is how long the webhook waits for someone to use a page that shows
// the session. It is enough to read an answer, and little for one who has left.
const defaultHold = time.Minute

// Config says what a [Notifier] watches, and whom it tells.
type Config struct {
	DB        *database.DB
	Hub       *session.Hub
	Terminals *terminal.Set
	Devices   *pairing.Devices
	Webhook   string        // its URL, if there is one
	Page      string        // where another device finds the web client, if it can
	Hold      time.Duration // of the webhook; 0 for the default
}

// A Notifier sends notifications. Its methods are safe for concurrent use.
type Notifier struct {
	config     Config
	client     *http.Client
	key        signingKey
	audience   audience
	pending    queue
	webhook    *sender
	webhookURL atomic.Pointer[string]
	life       context.Context
	end        context.CancelFunc
	unwatch    []func()
	tasks      sync.WaitGroup

	subscribing sync.Mutex // orders the changes to subscribers and their stored copy

	mu          sync.Mutex             // guards subscribers, and the start of their tasks
	subscribers map[string]*subscriber // by device
}

// Open starts a notifier, which tells of what happens from now on. The caller must close it.
func Open(ctx context.Context, config Config) (*Notifier, error) {
	config.Hold = cmp.Or(config.Hold, defaultHold)
	key, err := loadKey(ctx, config.DB)
	if err != nil {
		return nil, err
	}
	stored, err := subscriptions(ctx, config.DB)
	if err != nil {
		return nil, err
	}
	n := &Notifier{config: config, client: newClient(), key: key, pending: newQueue("all receivers"), subscribers: map[string]*subscriber{}}
	n.life, n.end = context.WithCancel(context.Background())
	for _, s := range stored {
		n.startSubscriber(s)
	}
	n.SetWebhook(config.Webhook)
	n.webhook = newSender("the webhook", n.postWebhook)
	n.tasks.Go(func() { n.webhook.run(n.life) })
	terminals := newTerminalWatch(config.Terminals, n.pending.add)
	n.unwatch = []func(){config.Hub.Subscribe(n.onChange), config.Terminals.Subscribe(terminals.onChange)}
	n.tasks.Go(func() { terminals.run(n.life) })
	n.tasks.Go(n.dispatch)
	return n, nil
}

// Close drops what has not been sent, and waits for its goroutines to end.
func (n *Notifier) Close() {
	for _, stop := range n.unwatch {
		stop()
	}
	n.mu.Lock()
	n.end()
	n.mu.Unlock()
	n.tasks.Wait()
}

// dispatch hands each notice to the receivers that are due it, in order.
func (n *Notifier) dispatch() {
	var held []notice // from the webhook, oldest first
	for {
		var due <-chan time.Time
		if len(held) > 0 {
			due = time.After(time.Until(held[0].at.Add(n.config.Hold)))
		}
		select {
		case <-n.life.Done():
			return
		case <-due:
			if !n.audience.ask(n.life, held[0].Pane).usedSince(held[0].at) {
				n.webhook.add(held[0])
			}
			held = held[1:]
		case next := <-n.pending.notices:
			switch shown := n.push(next); {
			case !n.hasWebhook():
			case shown && len(held) < maxBacklog:
				held = append(held, next)
			default:
				n.webhook.add(next)
			}
		}
	}
}

// push queues a notice for each device that is not looking, and reports whether any page is.
func (n *Notifier) push(next notice) (shown bool) {
	subscribers := n.current()
	if len(subscribers) == 0 && !n.hasWebhook() {
		return false
	}
	looking := n.audience.ask(n.life, next.Pane).looking()
	for _, s := range subscribers {
		if !looking[s.Device] {
			s.add(next)
		}
	}
	return len(looking) > 0
}
