package crd

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/types"
)

// claim makes a write that gives an object new claims, unless another object has one of them.
// Kubernetes has no transaction over several objects, so such writes take turns.
func (s *Store) claim(ctx context.Context, kind kinds.Kind, claimant types.Object, claims []string, write func(context.Context) error) error {
	if len(claims) == 0 {
		return write(ctx)
	}
	return s.claiming.hold(ctx, func(ctx context.Context) error {
		others, _, err := s.List(ctx, kind, metav1.NamespaceAll, metav1.ListOptions{})
		if err != nil {
			return err
		}
		slices.SortFunc(others, kinds.CompareAge) // Of duplicates that kubectl made, the oldest serves.
		for _, other := range others {
			if other.GetNamespace() == claimant.GetNamespace() && other.GetName() == claimant.GetName() {
				continue
			}
			for _, claim := range kinds.Claims(other) {
				// An invalid route takes no request.
				if slices.Contains(claims, claim) && len(other.(types.Resource).Validate()) == 0 {
					return store.Claimed(kind, other.GetNamespace(), other.GetName(), claim)
				}
			}
		}
		return write(ctx)
	})
}
