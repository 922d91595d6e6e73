// Package dashboard is the command that signs a browser in to the dashboard.
package dashboard

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"

	"github.com/urfave/cli/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/wire"
)

// Command is fission dashboard.
func Command() command.Command {
	return command.Command{
		Names:    "dashboard",
		Summary:  "Open the dashboard in a browser, signed in",
		Examples: []string{"fission dashboard", "fission dashboard --print", "fission dashboard --port 8881"},
		Flags: []cli.Flag{
			command.Switch("print", "only print the link, and open no browser"),
			&cli.Uint16Flag{Name: "port", Usage: "for a cluster, the loopback `PORT` to serve it on", DefaultText: "a free one"},
		},
		Run: run,
	}
}

func run(ctx context.Context, call *command.Call) error {
	var ticket wire.Ticket
	_, err := call.Platform.Do(ctx, rest.Request{Method: http.MethodPost, Path: wire.TicketsPath}, &ticket)
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("%s has no dashboard; upgrade it", call.Location)
	} else if err != nil {
		return err
	}
	if call.Dial == nil {
		if call.Flags.IsSet("port") {
			call.Warnf("--port has no effect, since %s needs no forwarding", call.Location)
		}
		show(call, call.Platform.URL(), ticket)
		return nil
	}

	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(call.Flags.Uint16("port")))))
	if err != nil {
		return fmt.Errorf("%w; choose another port with --port", err)
	}
	show(call, "http://"+listener.Addr().String(), ticket)
	fmt.Fprintf(call.Err, "Forwarding %s to %s. Press Ctrl-C to stop.\n", listener.Addr(), call.Location)
	return forward(ctx, listener, call.Dial, func(err error) { fmt.Fprintln(call.Err, "Warning:", err) })
}

func show(call *command.Call, apiserver string, ticket wire.Ticket) {
	link := apiserver + wire.DashboardPath + "#ticket=" + ticket.Value
	fmt.Fprintln(call.Out, link)
	call.Hintf("The link signs in one browser, within two minutes.")
	if call.Flags.Bool("print") {
		return
	}
	if err := browse(link, call.Getenv); err != nil {
		call.Warnf("cannot open a browser: %v; open the link yourself, or set BROWSER", err)
	}
}
