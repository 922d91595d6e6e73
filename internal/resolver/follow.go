package resolver

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

// Observer is told of each change to a family, one at a time. Calls resolve by the new state from when
// it calls commit, or else from when it returns.
type Observer func(function mirror.Key, before, after *Family, commit func())

// Follow keeps the resolver up to date. The observer may be nil.
func (r *Resolver) Follow(view *mirror.View, observe Observer) {
	mirror.Follow(view, func(key mirror.Key, fn *types.Function) { r.setFunction(key, fn, observe) })
	mirror.Follow(view, func(key mirror.Key, v *types.FunctionVersion) { r.setVersion(key, v, observe) })
	mirror.Follow(view, func(key mirror.Key, alias *types.FunctionAlias) { r.setAlias(key, alias, observe) })
}

// Set records a function, or with nil that it is gone, for a role that has no use for versions.
func (r *Resolver) Set(key mirror.Key, fn *types.Function) { r.setFunction(key, fn, nil) }

func (r *Resolver) setFunction(key mirror.Key, fn *types.Function, observe Observer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.edit(key, observe, func(f *Family) { f.Function = fn })
}

func (r *Resolver) setVersion(key mirror.Key, stored *types.FunctionVersion, observe Observer) {
	var function string
	if stored != nil {
		function = stored.Spec.FunctionName
	}
	r.refile(&r.versions, key, function, observe, func(f *Family, joins bool) {
		f.Versions = slices.DeleteFunc(slices.Clone(f.Versions), func(v *Version) bool { return v.Name == key.Name })
		if joins {
			f.Versions = append(f.Versions, newVersion(stored))
			slices.SortStableFunc(f.Versions, bySequence)
		}
	})
}

func (r *Resolver) setAlias(key mirror.Key, stored *types.FunctionAlias, observe Observer) {
	var function string
	if stored != nil {
		function = stored.Spec.FunctionName
	}
	r.refile(&r.aliases, key, function, observe, func(f *Family, joins bool) {
		f.Aliases = slices.DeleteFunc(slices.Clone(f.Aliases), func(alias *Alias) bool { return alias.Name == key.Name })
		if joins {
			f.Aliases = append(f.Aliases, &Alias{stored, mirror.Invalid(stored)})
		}
	})
}

// refile puts a version or an alias in the family of a function, or with no name in none, and takes it out of any other.
func (r *Resolver) refile(filed *map[mirror.Key]string, key mirror.Key, function string, observe Observer, place func(f *Family, joins bool)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if *filed == nil {
		*filed = map[mirror.Key]string{}
	}
	if former := (*filed)[key]; former != "" && former != function {
		delete(*filed, key)
		r.edit(mirror.Key{Namespace: key.Namespace, Name: former}, observe, func(f *Family) { place(f, false) })
	}
	if function != "" {
		(*filed)[key] = function
		r.edit(mirror.Key{Namespace: key.Namespace, Name: function}, observe, func(f *Family) { place(f, true) })
	}
}

func (r *Resolver) edit(key mirror.Key, observe Observer, change func(*Family)) {
	before := r.Family(key)
	after := *before
	change(&after)
	commit := func() {
		if after.Function == nil && len(after.Versions)+len(after.Aliases) == 0 {
			r.families.Delete(key)
		} else {
			r.families.Store(key, &after)
		}
	}
	if observe != nil {
		observe(key, before, &after, commit)
	}
	commit()
}

// Stored returns a resolver that knows all that a reference by name needs, straight from the store.
func Stored(ctx context.Context, from *client.Client, namespace string, ref *types.FunctionReference) (*Resolver, error) {
	r := &Resolver{}
	fn, err := mirror.Stored(ctx, from.Functions(namespace), ref.Name)
	if r.Set(mirror.Key{Namespace: namespace, Name: ref.Name}, fn); err != nil || fn == nil || ref.Alias+ref.Version == "" {
		return r, err
	}
	if ref.Alias != "" {
		alias, err := mirror.Stored(ctx, from.FunctionAliases(namespace), ref.Alias)
		if r.setAlias(mirror.Key{Namespace: namespace, Name: ref.Alias}, alias, nil); err != nil || alias == nil {
			return r, err
		}
	}
	versions, err := from.FunctionVersions(namespace).List(ctx, metav1.ListOptions{})
	for _, v := range versions.Items {
		if v.Spec.FunctionName == ref.Name {
			r.setVersion(mirror.Key{Namespace: namespace, Name: v.Name}, v, nil)
		}
	}
	return r, err
}
