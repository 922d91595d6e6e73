package bundle

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/store/sqlite"
)

// wireStore chooses the typed client's backend.
func (b *bundle) wireStore(ctx context.Context) error {
	switch {
	case b.Kubernetes != nil:
		return b.joinCluster(ctx)
	case b.runs(APIServer):
		return b.openStore(ctx)
	}
	return b.joinAPIServer(ctx)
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

// joinAPIServer fails only on a wrong token or certificate. An apiserver that is not up yet is waited for.
func (b *bundle) joinAPIServer(ctx context.Context) error {
	apiserver, err := b.clientOf("--apiserver-url", b.APIServerURL)
	if err != nil {
		return err
	}
	if file := b.Access.APIServerCAFile; file != "" {
		if err := apiserver.Trust(file); err != nil {
			return fmt.Errorf("--apiserver-ca-file: %w", err)
		}
	}
	b.client = client.Over(apiserver)
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if _, err := apiserver.Info(ctx); apierrors.IsUnauthorized(err) {
		return fmt.Errorf("the apiserver at %s refuses the token in %s; give --token-file a copy of role-token from its data directory",
			apiserver.URL(), b.TokenFile)
	} else if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("%w; give --apiserver-url a name that the certificate is for, and --apiserver-ca-file its authority", err)
	}
	return nil
}
