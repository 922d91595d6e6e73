package apiserver

import (
	"net/http"
	"net/url"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/wire"
)

// refuseOtherOrigins turns away what a browser sends for another origin's page, such as a function's on the
// router's port. Unlike http.CrossOriginProtection, it covers reads and preflights too.
func (s *server) refuseOtherOrigins(next http.Handler) http.Handler {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		// A call's headers are the function's, both ways. A page cannot add Authorization without a preflight, which has none.
		if strings.HasPrefix(r.URL.EscapedPath(), wire.InvokePath+"/") && r.Header.Get("Authorization") != "" {
			if r.Header.Get("Sec-Fetch-Site") != "" { // A proxy may have added the token.
				return store.Errorf(http.StatusForbidden, metav1.StatusReasonForbidden,
					"the apiserver gives no function's reply to a browser, where it could run as the dashboard; use a route, or the dashboard's form")
			}
			next.ServeHTTP(w, r)
			return nil
		}
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		if fromAnotherOrigin(r) && !opensDashboard(r) {
			return store.Errorf(http.StatusForbidden, metav1.StatusReasonForbidden,
				"the apiserver takes no request from a page of another origin; a proxy before it must keep Host, or set X-Forwarded-Host")
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

func fromAnotherOrigin(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" {
		return site != "same-origin" && site != "none" // Another port is "same-site".
	}
	// Browsers send that header only over HTTPS and to loopback. Programs send neither.
	if r.Header.Get("Origin") == "" {
		return false
	}
	origin, err := url.Parse(r.Header.Get("Origin"))
	forwarded, _, _ := strings.Cut(r.Header.Get("X-Forwarded-Host"), ",") // Nor can a page add this one without a preflight.
	return err != nil || origin.Host == "" || origin.Host != r.Host && origin.Host != forwarded
}

// opensDashboard reports whether someone has followed a link to it.
func opensDashboard(r *http.Request) bool {
	return r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document" &&
		(r.URL.Path == wire.DashboardPath || r.URL.Path+"/" == wire.DashboardPath)
}
