package resolver

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

// Of returns the resolver that the roles of a process share. The view then follows what that does.
func Of(view *mirror.View) *Resolver {
	return mirror.Derive(view, func(view *mirror.View) *Resolver {
		r := &Resolver{}
		mirror.Follow(view, r.Set)
		mirror.Follow(view, r.setVersion)
		mirror.Follow(view, r.setAlias)
		return r
	})
}

// Observe has a function called after each change to a family, one at a time. Like [mirror.Follow], it
// must come before the mirror runs, and the function must not block.
func (r *Resolver) Observe(changed func(function mirror.Key, before, after *Family)) {
	r.observers = append(r.observers, changed)
}

// Follow keeps a resolver up to date, for a role that must choose the moment of each change. Calls resolve
// by the new state from when changed calls commit. The families themselves are those of [Of].
func (r *Resolver) Follow(view *mirror.View, changed func(function mirror.Key, before, after *Family, commit func())) {
	Of(view).Observe(func(key mirror.Key, before, after *Family) {
		changed(key, before, after, func() { r.store(key, after) })
	})
}

// Set records a function, or with nil that it is gone.
func (r *Resolver) Set(key mirror.Key, fn *types.Function) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.edit(key, func(f *Family) { f.Function = fn })
}

func (r *Resolver) setVersion(key mirror.Key, stored *types.FunctionVersion) {
	var function string
	if stored != nil {
		function = stored.Spec.FunctionName
	}
	r.refile(&r.versions, key, function, func(f *Family, joins bool) {
		f.Versions = slices.DeleteFunc(slices.Clone(f.Versions), func(v *Version) bool { return v.Name == key.Name })
		if joins {
			f.Versions = append(f.Versions, newVersion(stored))
			slices.SortStableFunc(f.Versions, bySequence)
		}
	})
}

func (r *Resolver) setAlias(key mirror.Key, stored *types.FunctionAlias) {
	var function string
	if stored != nil {
		function = stored.Spec.FunctionName
	}
	r.refile(&r.aliases, key, function, func(f *Family, joins bool) {
		f.Aliases = slices.DeleteFunc(slices.Clone(f.Aliases), func(alias *Alias) bool { return alias.Name == key.Name })
		if joins {
			f.Aliases = append(f.Aliases, &Alias{stored, mirror.Invalid(stored)})
		}
	})
}

// refile puts a version or an alias in the family of a function, or with no name in none, and takes it out of any other.
func (r *Resolver) refile(filed *map[mirror.Key]string, key mirror.Key, function string, place func(f *Family, joins bool)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if *filed == nil {
		*filed = map[mirror.Key]string{}
	}
	if former := (*filed)[key]; former != "" && former != function {
		delete(*filed, key)
		r.edit(mirror.Key{Namespace: key.Namespace, Name: former}, func(f *Family) { place(f, false) })
	}
	if function != "" {
		(*filed)[key] = function
		r.edit(mirror.Key{Namespace: key.Namespace, Name: function}, func(f *Family) { place(f, true) })
	}
}

func (r *Resolver) edit(key mirror.Key, change func(*Family)) {
	before := r.Family(key)
	after := *before
	change(&after)
	r.store(key, &after)
	for _, changed := range r.observers {
		changed(key, before, &after)
	}
}

func (r *Resolver) store(key mirror.Key, family *Family) {
	if family.Function == nil && len(family.Versions)+len(family.Aliases) == 0 {
		r.families.Delete(key)
	} else {
		r.families.Store(key, family)
	}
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
		if r.setAlias(mirror.Key{Namespace: namespace, Name: ref.Alias}, alias); err != nil || alias == nil {
			return r, err
		}
	}
	versions, err := from.FunctionVersions(namespace).List(ctx, metav1.ListOptions{})
	for _, v := range versions.Items {
		if v.Spec.FunctionName == ref.Name {
			r.setVersion(mirror.Key{Namespace: namespace, Name: v.Name}, v)
		}
	}
	return r, err
}
