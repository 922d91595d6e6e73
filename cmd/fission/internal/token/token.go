// Package token is the command that logs in to a router.
package token

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/server"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/wire"
)

// Commands is fission token.
func Commands() command.Command {
	return command.Command{
		Names:   "token",
		Summary: "Get tokens for a router that has a login",
		Verbs: []command.Command{{
			Names:   "create",
			Summary: "Log in, and print a token. It asks the router at $FISSION_ROUTER_URL, or else goes through the apiserver",
			Examples: []string{
				"fission token create --username admin --password PASSWORD",
			},
			Flags: []cli.Flag{
				command.Required("username", "the account's `NAME`"),
				command.Text("password", "its `PASSWORD` (default: $FISSION_AUTH_PASSWORD, which other users of this machine cannot see)"),
				command.Text("authuri", "the login's `PATH` at $FISSION_ROUTER_URL (default: $FISSION_AUTH_URI, else "+wire.LoginPath+")"),
			},
			Offline: true,
			Run:     create,
		}},
	}
}

func create(ctx context.Context, call *command.Call) error {
	login := wire.Login{Username: call.Flags.String("username"), Password: cmp.Or(call.Flags.String("password"), call.Getenv("FISSION_AUTH_PASSWORD"))}
	if login.Password == "" {
		return command.Usagef("give --password, or set FISSION_AUTH_PASSWORD")
	}
	path := "/" + strings.TrimPrefix(cmp.Or(call.Flags.String("authuri"), call.Getenv("FISSION_AUTH_URI"), wire.LoginPath), "/")
	var token wire.LoginToken
	var err error
	switch router := call.Getenv("FISSION_ROUTER_URL"); {
	case router != "":
		caFile := call.Flags.String("ca-file")
		if strings.HasPrefix(router, "https://") { // Otherwise FISSION_CA_FILE is set for the apiserver.
			caFile = call.CAFile()
		}
		token, err = askRouter(ctx, router, caFile, path, login)
	case path != wire.LoginPath:
		return command.Usagef("the router's login is at %s; for a proxy that has it at %s, set FISSION_ROUTER_URL", wire.LoginPath, path)
	default:
		if err = call.Connect(ctx); err == nil {
			_, err = call.Platform.Do(ctx, rest.Request{Method: http.MethodPost, Path: wire.LoginRelayPath, Body: login}, &token)
		}
	}
	if err == nil {
		fmt.Fprintln(call.Out, token.AccessToken)
	}
	return err
}

func askRouter(ctx context.Context, address, caFile, path string, login wire.Login) (token wire.LoginToken, err error) {
	router, err := rest.New(address, "")
	if err == nil && caFile != "" {
		err = router.Trust(caFile)
	}
	if err != nil {
		return token, fmt.Errorf("FISSION_ROUTER_URL: %w", err)
	}
	defer router.Close()
	reply, err := router.Open(ctx, rest.Request{Method: http.MethodPost, Path: path, Body: login})
	if err == nil {
		defer reply.Body.Close()
		if json.NewDecoder(reply.Body).Decode(&token) == nil && token.AccessToken != "" {
			return token, nil
		}
	} else if !errors.As(err, new(rest.ForeignReply)) {
		return token, server.ExplainCertificate(err)
	}
	return token, fmt.Errorf("there is no login at %s%s; check FISSION_ROUTER_URL, and that the router has --router-login-file", router.URL(), path)
}
