package dashboard

import (
	"crypto/rand"
	"errors"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/wire"
)

const ticketLife = 2 * time.Minute

var (
	errTicketVoid      = errors.New("the link has been used or has expired")
	errTicketElsewhere = errors.New("the link is another apiserver's, or this one has restarted")
)

// tickets are those that this process has issued, which read ISSUER.SECRET. No other takes them, so
// each is good once however many replicas there are.
type tickets struct {
	issuer string

	mu       sync.Mutex
	expiries map[string]time.Time
}

func newTickets() *tickets {
	return &tickets{issuer: rand.Text()[:8], expiries: map[string]time.Time{}}
}

func (t *tickets) issue(now time.Time) wire.Ticket {
	ticket := wire.Ticket{Value: t.issuer + "." + rand.Text(), Expires: now.Add(ticketLife)}
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.expiries, func(_ string, expires time.Time) bool { return now.After(expires) })
	t.expiries[ticket.Value] = ticket.Expires
	return ticket
}

func (t *tickets) spend(ticket string, now time.Time) error {
	if issuer, _, ok := strings.Cut(ticket, "."); ok && issuer != t.issuer {
		return errTicketElsewhere
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	expires := t.expiries[ticket]
	delete(t.expiries, ticket)
	if !now.Before(expires) {
		return errTicketVoid
	}
	return nil
}

func (d *Dashboard) issueTicket(w http.ResponseWriter, _ *http.Request) error {
	return httpapi.WriteJSON(w, http.StatusCreated, d.tickets.issue(time.Now()))
}

func (d *Dashboard) exchangeTicket(w http.ResponseWriter, r *http.Request) error {
	const remedy = "get a new one with: fission dashboard"
	now := time.Now()
	if err := d.tickets.spend(httpapi.Bearer(r), now); errors.Is(err, errTicketElsewhere) {
		w.Header().Set("Connection", "close") // The page tries again, and a new connection may reach the issuer.
		return store.Errorf(http.StatusMisdirectedRequest, metav1.StatusReasonUnauthorized, "%v; %s", err, remedy)
	} else if err != nil {
		return httpapi.Unauthorizedf(w, "%v; %s", err, remedy)
	}
	expires := now.Add(sessionLife).Truncate(time.Second)
	return httpapi.WriteJSON(w, http.StatusCreated, map[string]any{"session": d.sessions.open(expires), "expires": expires})
}
