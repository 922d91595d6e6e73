package buildermgr

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/types"
)

// storePatience allows for the apiserver to restart.
const storePatience = 30 * time.Second

// amend writes the log so far, and what edit, unless it is nil, does to the status.
func (b *build) amend(ctx context.Context, edit func(*types.Package)) error {
	return b.whileOwned(ctx, func(pkg *types.Package) error {
		tail, cut := b.output.tail()
		if buildstate.SetLog(pkg, tail, cut); edit != nil {
			edit(pkg)
		}
		_, err := b.Client.Packages(pkg.Namespace).UpdateStatus(ctx, pkg)
		return err
	})
}

// commit gives the package its deployment. The log goes first, so that it is whole when the build
// is seen to have succeeded.
func (b *build) commit(ctx context.Context, deployment types.Archive) error {
	err := b.amend(ctx, nil)
	if err == nil {
		err = b.whileOwned(ctx, func(pkg *types.Package) error {
			buildstate.Deploy(pkg, deployment)
			_, err := b.Client.Packages(pkg.Namespace).Update(ctx, pkg)
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("cannot give the package its new deployment: %w", err)
	}
	return nil
}

// whileOwned repeats a write, on fresh copies of the package, until it succeeds or the build is superseded.
func (b *build) whileOwned(ctx context.Context, write func(*types.Package) error) error {
	attempt := func() error {
		stored, err := b.Client.Packages(b.pkg.Namespace).Get(ctx, b.pkg.Name)
		if err != nil {
			return err
		}
		if pkg := buildstate.Current(stored); b.owns(pkg) {
			return write(pkg)
		}
		return errSuperseded
	}
	for deadline := time.Now().Add(storePatience); ; {
		switch err := attempt(); {
		case apierrors.IsNotFound(err):
			return errSuperseded
		case err == nil, errors.Is(err, errSuperseded), time.Now().After(deadline):
			return err
		case !apierrors.IsConflict(err) && !pause(ctx, retryInterval):
			return err
		}
	}
}
