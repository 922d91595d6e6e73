package specdir

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"example.com/fission-bundle/types"
)

// Fields is a document as JSON would decode it.
type Fields = map[string]any

// FieldsOf returns the document of an object, an *Upload or a Deployment. A secret's text goes under stringData.
func FieldsOf(value any) Fields {
	if secret, isSecret := value.(*corev1.Secret); isSecret {
		value = withText(secret)
	}
	fields := jsonFields(value)
	switch value.(type) {
	case *Upload:
		fields["apiVersion"], fields["kind"] = types.APIVersion, kindUpload
	case Deployment:
		fields["apiVersion"], fields["kind"] = types.APIVersion, kindDeployment
	}
	return fields
}

func jsonFields(value any) (fields Fields) {
	encoded, _ := json.Marshal(value)        // Every resource encodes,
	_ = kubejson.Unmarshal(encoded, &fields) // and as an object.
	return fields
}

func withText(secret *corev1.Secret) *corev1.Secret {
	secret = secret.DeepCopy()
	secret.StringData = map[string]string{}
	for key, value := range secret.Data {
		if value != nil && utf8.Valid(value) && !slices.Contains(value, 0) {
			secret.StringData[key] = string(value)
			delete(secret.Data, key)
		}
	}
	return secret
}

// Render writes documents as the text of one file.
func Render(documents ...Fields) string {
	texts := make([]string, len(documents))
	for i, fields := range documents {
		texts[i] = encode(nodeOf(fields))
	}
	return strings.Join(texts, "---\n")
}

func encode(root *yaml.Node) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	_ = encoder.Encode(root) // The nodes are whole, their text is UTF-8, and the writer cannot fail.
	_ = encoder.Close()
	return text.String()
}

func nodeOf(value any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch v := value.(type) {
	case Fields:
		node.Kind = yaml.MappingNode
		for _, key := range orderedKeys(v) {
			node.Content = append(node.Content, nodeOf(key), nodeOf(v[key]))
		}
	case []any:
		node.Kind = yaml.SequenceNode
		for _, item := range v {
			node.Content = append(node.Content, nodeOf(item))
		}
	case string:
		if node.SetString(v); needsQuotes(v) {
			node.Style = yaml.DoubleQuotedStyle
		}
	case nil:
		node.Value = "null"
	default:
		node.Value = fmt.Sprint(v)
	}
	return node
}

// needsQuotes knows the text that the library would not read back, or that YAML 1.1 takes for something else.
func needsQuotes(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsSpace(first) || strings.HasSuffix(text, "\n\n") ||
		strings.ContainsFunc(text, func(r rune) bool { return isOddSpace(r) || isForbidden(r) && r != '\n' }) ||
		len(text) <= 3 && slices.Contains([]string{"y", "n", "yes", "no", "on", "off", "<<"}, strings.ToLower(text))
}

// orderedKeys puts first what says which thing this is.
func orderedKeys(fields Fields) []string {
	rank := func(key string) int {
		return -slices.Index([]string{"include", "metadata", "namespace", "name", "kind", "apiVersion"}, key)
	}
	return slices.SortedFunc(maps.Keys(fields), func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) })
}

// FileName is the one that Fission gives the file of a new object.
func FileName(key Key) string {
	prefix := map[string]string{
		"Environment": "env", "HTTPTrigger": "route", "MessageQueueTrigger": "mqtrigger", "KubernetesWatchTrigger": "kubewatch",
		"FunctionAlias": "alias", "CanaryConfig": "canary",
	}[key.Kind.Name]
	return fmt.Sprintf("%s-%.200s.yaml", cmp.Or(prefix, strings.ToLower(key.Kind.Name)), key.Name)
}
