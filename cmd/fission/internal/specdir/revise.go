package specdir

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// revise returns the text of a resource's document with the changes from one state to another. What
// they do not touch stays: comments, the order and spelling of keys, and fields that are not known.
func (r *Resource) revise(from, to Fields) string {
	if reflect.DeepEqual(from, to) {
		return r.document.text
	}
	root, _ := r.document.parse(new(aliasAllowance)) // It has been read before.
	if r.Kind.Name == "Secret" {                     // The file may have each value under data or under stringData.
		stated := jsonFields(newDecoder(r.File, r.document, root, new(Problems)).object(root, r.Kind))
		from["data"], from["stringData"] = stated["data"], stated["stringData"]
	}
	if hasAnchors(root) { // A change in one place would show in others.
		root = nodeOf(to)
	} else {
		patch(root, from, to)
	}
	if first, _, _ := strings.Cut(r.document.text, "\n"); isMarker(first) {
		return "---\n" + encode(root)
	}
	return encode(root)
}

func hasAnchors(node *yaml.Node) bool {
	return node.Anchor != "" || node.ShortTag() == "!!merge" || slices.ContainsFunc(node.Content, hasAnchors)
}

func patch(node *yaml.Node, from, to any) {
	before, _ := from.(Fields)
	after, isBlock := to.(Fields)
	if !isBlock || node.Kind != yaml.MappingNode || len(node.Content) == 0 {
		fresh := nodeOf(to)
		fresh.HeadComment, fresh.FootComment = node.HeadComment, node.FootComment
		if fresh.Kind == yaml.ScalarNode {
			fresh.LineComment = node.LineComment
		}
		*node = *fresh
		return
	}
	for key, old := range before {
		if _, stays := after[key]; !stays && old != nil {
			if i := indexOf(node, key, before, after); i >= 0 {
				node.Content = slices.Delete(node.Content, i, i+2)
			}
		}
	}
	for _, key := range orderedKeys(after) {
		switch i := indexOf(node, key, before, after); {
		case reflect.DeepEqual(before[key], after[key]):
		case i < 0:
			node.Content = append(node.Content, nodeOf(key), nodeOf(after[key]))
		default:
			patch(node.Content[i+1], before[key], after[key])
		}
	}
}

// indexOf finds a key of a mapping. Another letter case counts, unless that is a key of its own, as among labels.
func indexOf(mapping *yaml.Node, key string, before, after Fields) int {
	found := -1
	for i := 0; i < len(mapping.Content); i += 2 {
		stated := mapping.Content[i].Value
		if stated == key {
			return i
		} else if foldName(stated) == foldName(key) && before[stated] == nil && after[stated] == nil {
			found = i
		}
	}
	return found
}
