package specdir

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"

	"example.com/fission-bundle/cmd/fission/internal/spelling"
	"example.com/fission-bundle/internal/kinds"
)

// decoder fills in a Go value from YAML, going by the value's type and its JSON names. So "3" is a
// number where one belongs, 1.10 stays 1.10 where text does, and every fault has a line.
type decoder struct {
	Source
	problems *Problems
	// conceal keeps values out of messages.
	conceal bool
	// faulty has the lines that have drawn an error.
	faulty map[int]bool
}

type member struct{ key, value *yaml.Node }

func (d *decoder) position(node *yaml.Node) Position {
	return Position{d.File, d.document.before + node.Line}
}

func (d *decoder) errorf(node *yaml.Node, format string, args ...any) {
	d.faulty[d.position(node).Line] = true
	d.problems.Errorf(d.position(node), format, args...)
}

func (d *decoder) misfit(node *yaml.Node, path, wanted string) {
	found := map[yaml.Kind]string{yaml.MappingNode: ", not a block of fields", yaml.SequenceNode: ", not a list"}[node.Kind]
	if node.Kind == yaml.ScalarNode && !d.conceal {
		found = fmt.Sprintf(", not %.60q", node.Value)
	}
	d.errorf(node, "%s must be %s%s", path, wanted, found)
}

func (d *decoder) decode(node *yaml.Node, into reflect.Value, path string) {
	node = resolved(node)
	switch {
	case node.Kind == yaml.ScalarNode && (!strings.HasPrefix(node.ShortTag(), "!!") || node.Anchor != "" && node.Value == ""):
		d.errorf(node, "%s begins with '!' or '&', which YAML takes for its own; put the value in quotes", path)
		return
	case isNull(node), node.Kind == yaml.ScalarNode && node.Value == "" && into.Type() != reflect.TypeFor[[]byte]() && indirect(into.Type()).Kind() != reflect.String:
		return
	case into.Kind() == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch custom, isCustom := into.Addr().Interface().(json.Unmarshaler); {
	case isCustom:
		d.custom(node, custom, path)
	case into.Kind() == reflect.Struct:
		d.fields(node, into, path)
	case node.Kind != yaml.ScalarNode && len(node.Content) == 0:
	case into.Kind() == reflect.Map:
		d.entries(node, into, path)
	case into.Kind() == reflect.Slice && into.Type().Elem().Kind() != reflect.Uint8:
		d.items(node, into, path)
	default:
		d.scalar(node, into, path)
	}
}

func indirect(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// members returns those of a mapping, and after them those that it merges in with "<<".
func (d *decoder) members(node *yaml.Node, path string, fold func(string) string) (all []member) {
	if node = resolved(node); node.Kind != yaml.MappingNode {
		if node.Kind == yaml.ScalarNode && strings.ContainsFunc(node.Value, isOddSpace) {
			d.errorf(node, oddSpace)
		} else if node.Kind == yaml.ScalarNode || len(node.Content) > 0 {
			d.misfit(node, path, `a block of fields, each as "name: value"`)
		}
		return nil
	}
	var merged []member
	seen := map[string]*yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := resolved(pair[0]), resolved(pair[1])
		switch first := seen[fold(key.Value)]; {
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			for _, one := range value.Content {
				merged = append(merged, d.members(one, path, fold)...)
			}
		case key.ShortTag() == "!!merge":
			merged = append(merged, d.members(value, path, fold)...)
		case key.Kind != yaml.ScalarNode:
			d.errorf(key, "a key must be a word; if this is a template, such as {{ name }}, fill it in first")
		case strings.ContainsFunc(key.Value, isOddSpace):
			d.errorf(key, oddSpace)
		case d.conceal && !strings.HasPrefix(path, "metadata.") && strings.ContainsAny(key.Value, ":="): // A value may have run into it.
			d.errorf(key, `a key has ':' or '=' in it; write each as "name: value", with a space`)
		case first != nil && path == "":
			d.errorf(key, "%q is also on line %d; put a line --- between two documents", key.Value, d.position(first).Line)
		case first != nil:
			d.errorf(key, "%s has %q twice, here and on line %d; remove one", path, key.Value, d.position(first).Line)
		default:
			seen[fold(key.Value)], all = key, append(all, member{key, value})
		}
	}
	for _, m := range merged {
		if seen[fold(m.key.Value)] == nil {
			seen[fold(m.key.Value)], all = m.key, append(all, m)
		}
	}
	return all
}

func foldName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func (d *decoder) fields(node *yaml.Node, into reflect.Value, path string) {
	known := map[string]reflect.Value{}
	addFields(known, into)
	for _, m := range d.members(node, path, foldName) {
		name := m.key.Value
		for candidate := range known {
			if strings.EqualFold(candidate, strings.TrimSpace(name)) {
				name = candidate
			}
		}
		at := strings.TrimPrefix(path+"."+name, ".")
		if field, isKnown := known[name]; path == "" && foldName(name) == "status" {
			continue // It is the platform's to write.
		} else if isKnown {
			d.lines[at] = d.position(m.key).Line
			d.decode(m.value, field, at)
			d.checkSpaces(m.value, field, at)
		} else if path != "" || !slices.Contains([]string{"kind", "apiversion"}, foldName(name)) {
			d.unknown(m, at, into.Type(), slices.Sorted(maps.Keys(known)))
		}
	}
}

// checkSpaces warns of those around a name, a path or the like, where they are hard to see and seldom meant.
func (d *decoder) checkSpaces(node *yaml.Node, field reflect.Value, path string) {
	isFreeText := slices.Contains([]string{"value", "buildcmd", "command", "description", "cron", "uid"}, path[strings.LastIndex(path, ".")+1:])
	isBlank := func(r rune) bool { return unicode.IsSpace(r) || isOddSpace(r) }
	if field.Kind() == reflect.String && !isFreeText && strings.TrimFunc(field.String(), isBlank) != field.String() {
		d.problems.Warnf(d.position(node), "%s begins or ends with a space, perhaps an invisible one, which counts as part of it; remove it", path)
	}
}

// unknown says nothing of an empty field that is like no other, since earlier Fissions wrote several.
func (d *decoder) unknown(m member, path string, in reflect.Type, names []string) {
	advice := spelling.Suggestion(fmt.Sprintf("%.100s", m.key.Value), "", names)
	if advice == "" && len(m.value.Content) == 0 && slices.Contains([]string{"", "null", "0", "false"}, m.value.Value) {
		return
	}
	if home := homeOf(m.key.Value, in); home != "" {
		advice = fmt.Sprintf("; did you mean to indent it under %s?", home)
	}
	d.problems.Warnf(d.position(m.key), "unknown field %.200s is ignored%s", path, advice)
}

// homeOf returns the field of a struct that has a field of that name.
func homeOf(name string, in reflect.Type) string {
	outer := map[string]reflect.Value{}
	addFields(outer, reflect.New(in).Elem())
	for _, home := range slices.Sorted(maps.Keys(outer)) {
		inner := map[string]reflect.Value{}
		if t := indirect(outer[home].Type()); t.Kind() == reflect.Struct {
			addFields(inner, reflect.New(t).Elem())
		}
		for candidate := range inner {
			if strings.EqualFold(candidate, name) {
				return home
			}
		}
	}
	return ""
}

func addFields(known map[string]reflect.Value, of reflect.Value) {
	for i := range of.NumField() {
		field := of.Type().Field(i)
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct:
			addFields(known, of.Field(i))
		case name != "" && name != "-":
			known[name] = of.Field(i)
		}
	}
}

func (d *decoder) entries(node *yaml.Node, into reflect.Value, path string) {
	into.Set(reflect.MakeMap(into.Type()))
	for _, m := range d.members(node, path, func(key string) string { return key }) {
		if d.conceal && path == "stringData" && isNull(m.value) { // The key may be the rest of a value that has a comma.
			d.errorf(m.key, `a key of stringData has no value; put a value with '#' or ',' in quotes, or write "" for an empty one`)
			continue
		}
		at, value := path+"["+m.key.Value+"]", reflect.New(into.Type().Elem()).Elem()
		d.lines[at] = d.position(m.key).Line
		d.decode(m.value, value, at)
		into.SetMapIndex(reflect.ValueOf(m.key.Value).Convert(into.Type().Key()), value)
	}
}

// items takes a lone value for a list of one.
func (d *decoder) items(node *yaml.Node, into reflect.Value, path string) {
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
	}
	for _, item := range items {
		if isNull(resolved(item)) {
			continue
		}
		at, value := fmt.Sprintf("%s[%d]", path, into.Len()), reflect.New(into.Type().Elem()).Elem()
		d.lines[at] = d.position(item).Line
		d.decode(item, value, at)
		into.Set(reflect.Append(into, value))
	}
}

func (d *decoder) scalar(node *yaml.Node, into reflect.Value, path string) {
	isScalar, trimmed := node.Kind == yaml.ScalarNode, strings.TrimSpace(node.Value)
	switch {
	case into.Kind() == reflect.String && isScalar:
		into.SetString(node.Value)
	case into.Kind() == reflect.String:
		d.misfit(node, path, "text, in quotes if it has ': ' or begins with a bracket")
	case into.Kind() == reflect.Slice:
		if content, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(node.Value), "")); err == nil && isScalar {
			into.SetBytes(content)
		} else if d.conceal {
			d.misfit(node, path, "in base64; put plain text under stringData")
		} else {
			d.misfit(node, path, "in base64")
		}
	case into.Kind() == reflect.Bool:
		if i := slices.Index([]string{"false", "true", "no", "yes", "off", "on", "n", "y"}, strings.ToLower(trimmed)); i >= 0 {
			into.SetBool(i%2 == 1)
		} else {
			d.misfit(node, path, "true or false")
		}
	default:
		if n, whole := wholeNumber(node); whole && into.CanInt() && !into.OverflowInt(n) {
			into.SetInt(n)
		} else {
			d.misfit(node, path, "a whole number")
		}
	}
}

func wholeNumber(node *yaml.Node) (n int64, whole bool) {
	if node.ShortTag() == "!!int" { // It may be a file's mode, in octal.
		return n, node.Decode(&n) == nil
	}
	text := strings.TrimSpace(node.Value)
	f, err := strconv.ParseFloat(text, 64)
	// Many people write a thousand as 1.000.
	return int64(f), err == nil && f == math.Trunc(f) && math.Abs(f) < 1<<53 && !strings.HasSuffix(text, ".000")
}

// custom is for a type that reads its own JSON, such as a quantity, a duration or a time.
func (d *decoder) custom(node *yaml.Node, into json.Unmarshaler, path string) {
	var value any = strings.TrimSpace(node.Value)
	var err error
	if node.Kind != yaml.ScalarNode || node.ShortTag() == "!!int" {
		value = nil
		err = node.Decode(&value)
	}
	var encoded []byte
	if err == nil {
		encoded, err = json.Marshal(value)
	}
	_, isQuantity := into.(*resource.Quantity)
	if err == nil && isQuantity {
		if err := kinds.CheckExponents(encoded, new(resource.Quantity)); err != nil {
			d.errorf(node, "%s: %v", path, err)
			return
		}
	}
	if err == nil {
		err = into.UnmarshalJSON(encoded)
	}
	if err != nil && isQuantity {
		d.misfit(node, path, "a quantity, such as 500m or 128Mi")
	} else if err != nil {
		d.misfit(node, path, "a valid "+strings.ToLower(reflect.TypeOf(into).Elem().Name()))
	}
}
