package spec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/cmd/fission/internal/archive"
	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/specdir"
	"example.com/fission-bundle/types"
)

const upToDate = "Everything up to date.\n"

func apply(ctx context.Context, call *command.Call) error {
	if call.Flags.Bool("watch") {
		return watch(ctx, call)
	}
	dir, err := load(call)
	if err != nil {
		return err
	}
	code, err := resolve(ctx, dir)
	if err != nil {
		return err
	}
	return converge(ctx, call, dir, code)
}

// converge checks everything before it uploads or writes anything.
func converge(ctx context.Context, call *command.Call, dir *specdir.Dir, code uploads) error {
	if call.Flags.Bool("commitlabel") {
		if err := labelWithCommit(ctx, dir); err != nil {
			return err
		}
	}
	p, err := planApply(ctx, call, dir)
	if err != nil {
		return errors.Join(tell(call, dir.Problems), err)
	}
	if err := tell(call, dir.Problems); err != nil {
		return fmt.Errorf("%w\nNothing was changed", err)
	}
	if call.Flags.Bool("dry-run") {
		p.showDiff()
		return nil
	}
	return p.report(p.run(ctx, code), upToDate)
}

// report says what has been done, whether or not that is all.
func (p *plan) report(outcome error, ifNothing string) error {
	if outcome != nil {
		ifNothing = ""
	}
	fmt.Fprint(p.Out, cmp.Or(p.summary(func(s *step) verb { return s.done }, ""), ifNothing))
	return outcome
}

// pending returns the declared steps, of the kinds given, that have something to write.
func (p *plan) pending(kinds ...func(specdir.Key) bool) []*step {
	return p.where(func(s *step) bool {
		return s.declared != nil && s.planned != unchanged && slices.ContainsFunc(kinds, func(is func(specdir.Key) bool) bool { return is(s.Key) })
	})
}

// run lets code go live before any trigger leads to it, and deletes only once nothing needs what goes.
func (p *plan) run(ctx context.Context, code uploads) error {
	for _, s := range p.pending(is[*types.Package]) {
		if err := code.supply(ctx, archive.StoreOf(p.Call), s.declared.Object); err != nil {
			return err
		}
	}
	if err := p.writeAll(ctx, p.pending(is[*corev1.Secret], is[*corev1.ConfigMap], is[*types.Environment])); err != nil {
		return err
	}
	if err := p.writeCode(ctx); err != nil {
		return err
	}
	failed, err := p.settleCode(ctx)
	if err == nil {
		err = p.connect(ctx, &failed)
	}
	switch left := len(p.where(func(s *step) bool { return s.planned == deleted && s.done != deleted })); {
	case err == nil && len(failed.causes) == 0:
		return p.deleteAll(ctx)
	case left > 0:
		p.Warnf("%s not deleted, since not every update is live", count(left, "resource is", "resources are"))
	}
	return errors.Join(append(failed.causes, err)...)
}

// deleteAll takes triggers away before their functions, and so on.
func (p *plan) deleteAll(ctx context.Context) error {
	for _, kind := range slices.Backward(specdir.Kinds()) {
		steps := p.where(func(s *step) bool { return s.Kind == kind && s.planned == deleted && s.done != deleted })
		if err := each(ctx, steps, func(s *step) error { return p.remove(ctx, s) }); err != nil {
			return err
		}
		if err := p.await(ctx, steps); err != nil {
			return err
		}
	}
	return nil
}
