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
	if b.runs(APIServer) {
		return b.openStore(ctx)
	}
	return b.joinAPIServer(ctx)
}

func (b *bundle) openStore(ctx context.Context) error {
	unlock, err := b.dir.LockStore()
	if err != nil {
		return err
	}
	b.atExit(unlock)
	store, err := sqlite.Open(ctx, b.dir.Database())
	if err != nil {
		return err
	}
	b.atExit(func() { b.warnOf("cannot close the store", store.Close()) })
	b.client = client.Over(store)

	if err := b.dir.Withdraw(); err != nil { // A bundle that was killed leaves it behind.
		return err
	}
	if b.adminToken, err = b.dir.AdminToken(); err == nil && b.roleToken == "" {
		b.roleToken, err = b.dir.RoleToken()
	}
	return err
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
