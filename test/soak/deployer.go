package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fission "example.com/fission-bundle/client"
	"example.com/fission-bundle/types"
)

const deployments = "deployment"

// deployer uses the CLI. In turn it updates a function that is being called, and takes a new one through its life.
type deployer struct {
	*soak
	steps int
	// version is the latest of the rolling function that was acknowledged.
	version int
}

func (d *deployer) client() client { return client{deployments, time.Second, d.step} }

// needs is every part, since a command waits until its change is live on all routers.
func (d *deployer) needs() []part {
	return append(d.everyRouter(), apiserver, store, storage, poolManager, leases)
}

func (d *deployer) attempt(send func() error) bool {
	return d.ledger.attempt(request{client: deployments, needs: d.needs()}, send)
}

func (d *deployer) step(random *rand.Rand) bool {
	via := random.IntN(len(d.platform.routers()))
	if d.steps++; d.steps%2 == 0 {
		return d.visit(via, random.IntN(2)*types.MaxLiteralSize)
	}
	if !d.attempt(func() error { return d.update(d.functions.rolling, d.steps) }) {
		return false
	}
	d.version = d.steps
	d.verify(via)
	return true
}

// verify wants the next call to see the update, unless its router is out of touch and cannot know of it.
func (d *deployer) verify(via int) {
	began := time.Now()
	version, answered := d.call("call after an update", via, d.functions.rolling, router(via), instances)
	if answered && !d.ledger.wasAway(began, leases, router(via)) {
		d.verdict.judge(deploysKept, version >= d.version, "%s: version %d was live, and then version %d answered through %s",
			began.Format(time.TimeOnly), d.version, version, router(via))
	}
}

func (d *deployer) audit() {
	for via := range d.platform.routers() {
		d.verify(via)
	}
}

// visit creates a function, calls it, and deletes it with all that earlier visits have left.
func (d *deployer) visit(via, padding int) bool {
	fn := passing(d.steps)
	if d.attempt(func() error { return d.create(fn, padding) }) {
		d.call("call of a new function", via, fn, d.needs()...)
	}
	return d.attempt(func() error { return d.deleteFunctions("passing-") })
}

// deleteFunctions deletes the functions whose names have a prefix, with their routes and packages.
func (s *soak) deleteFunctions(prefix string) error {
	return errors.Join(
		deleteWhere(s, func(route *types.HTTPTrigger) bool {
			return strings.HasPrefix(route.Spec.FunctionReference.Name, prefix)
		}),
		deleteWhere(s, func(fn *types.Function) bool { return strings.HasPrefix(fn.Name, prefix) }),
		deleteWhere(s, func(pkg *types.Package) bool { return strings.HasPrefix(pkg.Name, prefix) }))
}

func deleteWhere[T types.Object](s *soak, doomed func(T) bool) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	collection := fission.Of[T](s.resources, namespace)
	list, err := collection.List(ctx, metav1.ListOptions{})
	for _, object := range list.Items {
		if doomed(object) && err == nil {
			if err = collection.Delete(ctx, object.GetName(), metav1.Preconditions{}); apierrors.IsNotFound(err) {
				err = nil
			}
		}
	}
	return err
}
