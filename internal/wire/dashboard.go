package wire

import "time"

const (
	// DashboardPath is where the apiserver serves the dashboard's page.
	DashboardPath = "/dashboard/"
	// TicketsPath answers a POST with a Ticket.
	TicketsPath = "/v2/dashboard/tickets"
)

// Ticket signs one browser in to the dashboard, which takes it as #ticket=VALUE.
type Ticket struct {
	Value   string    `json:"ticket"`
	Expires time.Time `json:"expires"`
}
