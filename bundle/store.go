package bundle

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/store/sqlite"
)

// wireStore chooses the typed client's backend, and finds the credentials.
func (b *bundle) wireStore(ctx context.Context) (err error) {
	if b.TokenFile != "" {
		if b.roleToken, err = datadir.ReadToken(b.TokenFile); err != nil {
			return fmt.Errorf("--token-file: %w", err)
		}
	}
	if b.AdminTokenFile != "" {
		if b.adminToken, err = datadir.ReadToken(b.AdminTokenFile); err != nil {
			return fmt.Errorf("--admin-token-file: %w", err)
		}
	}
	if b.ownsDataDir() {
		if err := b.takeDataDir(); err != nil {
			return err
		}
	}
	switch {
	case b.Kubernetes != nil:
		return b.joinCluster(ctx)
	case b.runs(APIServer):
		return b.openStore(ctx)
	}
	return b.joinAPIServer(ctx)
}

// takeDataDir locks it, and has it supply the tokens that no file was given for.
func (b *bundle) takeDataDir() error {
	unlock, err := b.dir.LockStore()
	if err != nil {
		return err
	}
	b.atExit(unlock)
	err = b.dir.Withdraw() // A bundle that was killed leaves connection.json behind.
	if err == nil && b.adminToken == "" {
		b.adminToken, err = b.dir.AdminToken()
	}
	if err == nil && b.roleToken == "" {
		b.roleToken, err = b.dir.RoleToken()
	}
	return err
}

func (b *bundle) openStore(ctx context.Context) error {
	store, err := sqlite.Open(ctx, b.dir.Database())
	if err != nil {
		return err
	}
	b.atExit(func() { b.warnOf("cannot close the store", store.Close()) })
	b.client = client.Over(store)
	return nil
}

// joinAPIServer fails only on a wrong token. An apiserver that is not up yet is waited for.
func (b *bundle) joinAPIServer(ctx context.Context) error {
	apiserver, err := b.clientOf("--apiserver-url", b.APIServerURL)
	if err != nil {
		return err
	}
	b.client = client.Over(apiserver)
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if _, err := apiserver.Info(ctx); apierrors.IsUnauthorized(err) {
		return fmt.Errorf("the apiserver at %s refuses the token in %s; give --token-file a copy of role-token from its data directory",
			apiserver.URL(), b.TokenFile)
	}
	return nil
}
