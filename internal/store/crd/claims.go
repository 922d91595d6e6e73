package crd

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/types"
)

// claimants has the objects that make each claim, oldest first. Of duplicates that kubectl made, the oldest serves.
type claimants map[string][]types.Object

// claim makes a write that gives an object new claims, unless another object has one of them.
// Kubernetes has no transaction over several objects, so such writes take turns. Those that follow
// each other closely share one list, or a thousand routes would take a thousand lists.
func (s *Store) claim(ctx context.Context, kind kinds.Kind, claimant types.Object, claims []string, write func(context.Context) error) error {
	if len(claims) == 0 {
		return write(ctx)
	}
	return s.claiming.hold(ctx, func(ctx context.Context, t *tenure) (err error) {
		if t.claimants == nil || t.claimants.clash(kind, claimant, claims) != nil { // The other may have gone since.
			if t.claimants, err = s.listClaimants(ctx, kind); err != nil {
				return err
			}
		}
		if err := t.claimants.clash(kind, claimant, claims); err != nil {
			return err
		}
		for _, claim := range claims {
			t.claimants[claim] = append(t.claimants[claim], claimant)
		}
		return write(ctx)
	})
}

func (s *Store) listClaimants(ctx context.Context, kind kinds.Kind) (claimants, error) {
	objects, _, err := s.List(ctx, kind, metav1.NamespaceAll, metav1.ListOptions{})
	slices.SortFunc(objects, kinds.CompareAge)
	found := claimants{}
	for _, object := range objects {
		for _, claim := range kinds.Claims(object) {
			found[claim] = append(found[claim], object)
		}
	}
	return found, err
}

func (c claimants) clash(kind kinds.Kind, claimant types.Object, claims []string) error {
	for _, claim := range claims {
		for _, other := range c[claim] {
			same := other.GetNamespace() == claimant.GetNamespace() && other.GetName() == claimant.GetName()
			if !same && len(other.(types.Resource).Validate()) == 0 { // An invalid route takes no request.
				return store.Claimed(kind, other.GetNamespace(), other.GetName(), claim)
			}
		}
	}
	return nil
}
