package compat

import (
	"fmt"
	"go/types"
	"reflect"
	"strings"

	"example.com/fission-bundle/internal/surface"
)

// goAPI gathers what other modules can rely on in packages, one fact a line.
type goAPI struct {
	facts []string
	seen  map[*types.TypeName]bool
}

func goFacts(packages ...*types.Package) []string {
	api := goAPI{seen: map[*types.TypeName]bool{}}
	for _, pkg := range packages {
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				api.object(object)
			}
		}
	}
	return api.facts
}

func (a *goAPI) addf(format string, args ...any) {
	a.facts = append(a.facts, fmt.Sprintf(format, args...))
}

func qualifier(pkg *types.Package) string { return strings.TrimPrefix(pkg.Path(), module+"/") }

func nameOf(object types.Object) string { return qualifier(object.Pkg()) + "." + object.Name() }

func (a *goAPI) object(object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		a.addf("%s is const %s = %s", nameOf(object), a.spell(object.Type()), object.Val().ExactString())
	case *types.Var:
		a.addf("%s is var %s", nameOf(object), a.spell(object.Type()))
	case *types.Func:
		a.addf("%s is %s", nameOf(object), a.spell(object.Type()))
	case *types.TypeName:
		if object.IsAlias() {
			a.addf("%s is alias of %s", nameOf(object), a.spell(object.Type()))
		} else {
			a.named(object.Type().(*types.Named))
		}
	}
}

func (a *goAPI) named(named *types.Named) {
	if a.seen[named.Obj()] {
		return
	}
	a.seen[named.Obj()] = true
	name := nameOf(named.Obj())
	declared := name + " is type" + a.typeParameters(named.TypeParams()) + " "
	switch underlying := named.Underlying().(type) {
	case *types.Struct:
		a.addf("%sstruct", declared)
		if types.Comparable(named) {
			a.addf("%s is comparable", name)
		}
		a.fields(name, underlying)
	case *types.Interface:
		a.methodsToImplement(declared+"interface", underlying)
	default:
		a.addf("%s%s", declared, a.spell(underlying))
	}
	for _, receiver := range []struct {
		form string
		of   types.Type
	}{{"%s.%s is method %s", named}, {"(*%s).%s is method %s", types.NewPointer(named)}} {
		for selection := range types.NewMethodSet(receiver.of).Methods() {
			// Another module's methods come with the field that embeds them.
			if method := selection.Obj(); method.Exported() && (ours(method) || types.IsInterface(named)) {
				a.addf(receiver.form, name, method.Name(), a.spell(method.Type()))
			}
		}
	}
}

func (a *goAPI) methodsToImplement(declared string, of *types.Interface) {
	a.addf("%s", declared)
	for method := range of.Methods() {
		a.addf("%s", surface.Demand(declared, method.Name()))
	}
}

func (a *goAPI) fields(owner string, of *types.Struct) {
	for i := range of.NumFields() {
		field := of.Field(i)
		if promoted, isStruct := pointee(field.Type()).Underlying().(*types.Struct); field.Embedded() && !field.Exported() && isStruct {
			a.fields(owner, promoted)
		}
		if !field.Exported() {
			continue
		}
		name := owner + "." + field.Name()
		a.addf("%s is field %s", name, a.spell(field.Type()))
		if field.Embedded() {
			a.addf("%s is embedded", name)
		}
		if key, _, _ := strings.Cut(reflect.StructTag(of.Tag(i)).Get("json"), ","); key != "" {
			a.addf("%s is %q in JSON", name, key)
		}
	}
}

func pointee(of types.Type) types.Type {
	if pointer, is := of.(*types.Pointer); is {
		return pointer.Elem()
	}
	return of
}

func ours(object types.Object) bool {
	return object.Pkg() != nil && strings.HasPrefix(object.Pkg().Path(), module+"/")
}

// spell leaves out the names of parameters, which callers do not see. It also gathers the facts of
// the unexported types that it meets.
func (a *goAPI) spell(of types.Type) string {
	switch of := types.Unalias(of).(type) {
	case *types.Named:
		if ours(of.Obj()) && !of.Obj().Exported() {
			a.named(of.Origin())
		}
		return types.TypeString(of, qualifier)
	case *types.Pointer:
		return "*" + a.spell(of.Elem())
	case *types.Slice:
		return "[]" + a.spell(of.Elem())
	case *types.Map:
		return "map[" + a.spell(of.Key()) + "]" + a.spell(of.Elem())
	case *types.Signature:
		parameters := a.tuple(of.Params())
		if last := len(parameters) - 1; of.Variadic() {
			parameters[last] = "..." + strings.TrimPrefix(parameters[last], "[]")
		}
		text := fmt.Sprintf("func%s(%s) (%s)", a.typeParameters(of.TypeParams()), strings.Join(parameters, ", "), strings.Join(a.tuple(of.Results()), ", "))
		return strings.TrimSuffix(text, " ()")
	default:
		return types.TypeString(of, qualifier)
	}
}

func (a *goAPI) tuple(of *types.Tuple) (spelt []string) {
	for variable := range of.Variables() {
		spelt = append(spelt, a.spell(variable.Type()))
	}
	return spelt
}

func (a *goAPI) typeParameters(list *types.TypeParamList) string {
	var spelt []string
	for parameter := range list.TypeParams() {
		spelt = append(spelt, parameter.Obj().Name()+" "+a.spell(parameter.Constraint()))
	}
	if len(spelt) == 0 {
		return ""
	}
	return "[" + strings.Join(spelt, ", ") + "]"
}
