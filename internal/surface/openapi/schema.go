package openapi

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	module     = "example.com/fission-bundle/"
	references = "#/components/schemas/"
)

type schema struct {
	Ref         string             `json:"$ref,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        string             `json:"type,omitempty"`
	Format      string             `json:"format,omitempty"`
	Nullable    bool               `json:"nullable,omitempty"`
	AllOf       []*schema          `json:"allOf,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Values      *schema            `json:"additionalProperties,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`

	// order has the names of Properties as the struct does.
	order []string
	// ours is set for a struct of this module.
	ours bool
}

// schemas holds those of named structs.
type schemas struct {
	named    map[string]*schema
	comments *comments
}

// of panics for a type whose JSON it cannot know.
func (s schemas) of(goType reflect.Type) *schema {
	if special := selfEncoded(goType); special != nil {
		return special
	}
	switch kind := goType.Kind(); {
	case kind == reflect.Pointer:
		return s.of(goType.Elem())
	case encodesItself(goType):
	case kind == reflect.Struct:
		return s.ofStruct(goType)
	case kind == reflect.Slice && goType.Elem().Kind() == reflect.Uint8:
		return &schema{Type: "string", Format: "byte", Nullable: true}
	case kind == reflect.Slice, kind == reflect.Array:
		return &schema{Type: "array", Items: s.of(goType.Elem()), Nullable: kind == reflect.Slice}
	case kind == reflect.Map:
		return &schema{Type: "object", Values: s.of(goType.Elem()), Nullable: true}
	case kind == reflect.Interface:
		return &schema{Nullable: true}
	case kind == reflect.String:
		return &schema{Type: "string"}
	case kind == reflect.Bool:
		return &schema{Type: "boolean"}
	case reflect.Zero(goType).CanFloat():
		return &schema{Type: "number", Format: "double"}
	case kind == reflect.Int32:
		return &schema{Type: "integer", Format: "int32"}
	case reflect.Zero(goType).CanInt(), reflect.Zero(goType).CanUint():
		return &schema{Type: "integer", Format: "int64"}
	}
	panic(fmt.Sprintf("openapi: selfEncoded must give the schema of %s", goType))
}

func encodesItself(goType reflect.Type) bool {
	pointer := reflect.PointerTo(goType)
	return pointer.Implements(reflect.TypeFor[json.Marshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

func selfEncoded(goType reflect.Type) *schema {
	switch reflect.Zero(goType).Interface().(type) {
	case File:
		return &schema{Type: "string", Format: "binary"}
	case time.Time:
		return &schema{Type: "string", Format: "date-time"}
	case metav1.Time, metav1.MicroTime:
		return &schema{Type: "string", Format: "date-time", Nullable: true}
	case metav1.Duration:
		return &schema{Type: "string"}
	case resource.Quantity:
		return &schema{AnyOf: []*schema{{Type: "string"}, {Type: "number"}}}
	case intstr.IntOrString:
		return &schema{AnyOf: []*schema{{Type: "string"}, {Type: "integer"}}}
	case json.RawMessage, runtime.RawExtension, metav1.FieldsV1:
		return &schema{Nullable: true}
	}
	return nil
}

func (s schemas) ofStruct(goType reflect.Type) *schema {
	object := &schema{Type: "object", Properties: map[string]*schema{}, ours: strings.HasPrefix(goType.PkgPath(), module)}
	if goType.Name() == "" {
		s.addFields(object, goType)
		return object
	}
	name := schemaName(goType)
	if s.named[name] == nil {
		s.named[name], object.Description = object, s.comments.on(goType, "")
		s.addFields(object, goType)
	}
	return &schema{Ref: references + name}
}

// schemaName is such as Function, wire.Topic or core.v1.Pod.
func schemaName(goType reflect.Type) string {
	parent, pkg := path.Split(goType.PkgPath())
	name := strings.ToUpper(goType.Name()[:1]) + goType.Name()[1:]
	switch {
	case goType.PkgPath() == module+"types":
		return name
	case regexp.MustCompile(`^v\d`).MatchString(pkg):
		return path.Base(parent) + "." + pkg + "." + name
	}
	return pkg + "." + name
}

func (s schemas) addFields(object *schema, goType reflect.Type) {
	for field := range goType.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous && name == "" {
			s.addFields(object, field.Type)
			continue
		}
		if !field.IsExported() || name == "-" {
			continue
		}
		property, description := s.of(field.Type), s.comments.on(goType, field.Name)
		null := field.Type.Kind() == reflect.Pointer && !strings.Contains(options, "omit")
		if property.Ref != "" && (description != "" || null) { // A reference can have nothing beside it.
			property = &schema{AllOf: []*schema{property}}
		}
		property.Description, property.Nullable = description, property.Nullable || null
		name = cmp.Or(name, field.Name)
		object.Properties[name], object.order = property, append(object.order, name)
	}
}

// spell is a schema in a few words, with name applied to those that it refers to.
func (s *schema) spell(name func(string) string) string {
	var parts []string
	switch {
	case s.Ref != "":
		return name(strings.TrimPrefix(s.Ref, references))
	case s.AllOf != nil:
		return s.AllOf[0].spell(name)
	case s.AnyOf != nil:
		for _, choice := range s.AnyOf {
			parts = append(parts, choice.spell(name))
		}
		return strings.Join(parts, " or ")
	case s.Items != nil:
		return "array of " + s.Items.spell(name)
	case s.Values != nil:
		return "map of " + s.Values.spell(name)
	case s.Properties != nil:
		for _, field := range s.order {
			parts = append(parts, field+": "+s.Properties[field].spell(name))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return cmp.Or(map[string]string{"byte": "base64", "binary": "bytes", "date-time": "time"}[s.Format], s.Type, "any")
}
