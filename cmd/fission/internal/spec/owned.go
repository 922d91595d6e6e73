package spec

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/specdir"
	"example.com/fission-bundle/types"
)

// loadIdentity is load for a command that needs no more of the directory than its uid.
func loadIdentity(call *command.Call) (*specdir.Dir, error) {
	dir, err := load(call)
	if err != nil {
		return nil, err
	} else if dir.Deployment.UID == "" {
		return nil, dir.Problems.Err()
	}
	dir.Problems = nil
	return dir, nil
}

// list covers the current namespace, and those that the files name.
func list(ctx context.Context, call *command.Call) error {
	owner, namespaces := call.Flags.String("deployid"), map[string]bool{call.Namespace: true}
	if owner == "" {
		dir, err := loadIdentity(call)
		if err != nil {
			return err
		}
		owner = dir.Deployment.UID
		for _, declared := range dir.Resources {
			namespaces[declared.Namespace] = true
		}
	}
	held, err := takeInventory(ctx, call, metav1.NamespaceAll)
	if err != nil {
		return err
	}
	owned := []types.Object{}
	for _, key := range held.keys {
		if object := held.objects[key]; ownerOf(object) == owner && (namespaces[key.Namespace] || call.Flags.Bool("all-namespaces")) {
			owned = append(owned, object)
		}
	}
	return resource.View[types.Object]{Columns: []output.Column[types.Object]{
		output.Col("KIND", func(o types.Object) any { return o.GetObjectKind().GroupVersionKind().Kind }),
		output.Col("READY", func(o types.Object) any { return readiness(o).Status }),
		output.Col("REASON", func(o types.Object) any { return readiness(o).Reason }),
	}}.Print(call, owned)
}

func readiness(object types.Object) metav1.Condition {
	if reported, hasStatus := object.(types.Resource); hasStatus {
		if ready := meta.FindStatusCondition(reported.Observed().Conditions, types.ConditionReady); ready != nil {
			return *ready
		}
	}
	return metav1.Condition{}
}

func destroy(ctx context.Context, call *command.Call) error {
	all, read := call.Flags.Bool("force"), load
	if all {
		read = loadIdentity
	}
	dir, err := read(call)
	if err != nil {
		return err
	}
	p, err := newPlan(ctx, call, dir)
	if err != nil {
		return err
	}
	if err := p.planDeletions(ctx, func(key specdir.Key) bool { return all || dir.Find(key) != nil }); err != nil {
		return err
	}
	for _, declared := range dir.Resources {
		if stored := p.held.objects[declared.Key]; stored != nil && !p.owns(stored) {
			dir.Problems.Warnf(declared.Position, "%s is not deleted, since it belongs to %s", declared.Key, describeOwner(stored))
		}
	}
	if err := tell(call, dir.Problems); err != nil {
		return fmt.Errorf("%w\nNothing was deleted; correct the specs, or delete all that the deployment owns with --force", err)
	}
	const nothing = "Nothing to delete.\n"
	if call.Flags.Bool("dry-run") {
		p.showSummary(nothing)
		return nil
	}
	return p.report(p.deleteAll(ctx), nothing)
}
