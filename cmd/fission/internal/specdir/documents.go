package specdir

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"example.com/fission-bundle/cmd/fission/internal/spelling"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

const (
	kindDeployment = "DeploymentConfig"
	kindUpload     = "ArchiveUploadSpec"
)

func (d *Dir) readDocument(file string, text document) {
	root, fault := text.parse(&d.allowance)
	if fault != nil {
		d.incomplete = true
		d.Problems.Errorf(Position{file, text.before + fault.line}, "%s", fault.cause)
	}
	if fault != nil || root == nil {
		return
	}
	in := newDecoder(file, text, root, &d.Problems)
	switch name := d.kindOf(in, root); name {
	case "":
	case kindDeployment:
		d.readDeployment(in, root)
	case kindUpload:
		d.readUpload(in, root)
	default:
		all := Kinds()
		d.readResource(in, root, all[slices.IndexFunc(all, func(kind kinds.Kind) bool { return kind.Name == name })])
	}
}

func newDecoder(file string, text document, root *yaml.Node, problems *Problems) *decoder {
	source := Source{Position{file, text.before + root.Line}, map[string]int{}, text}
	return &decoder{Source: source, problems: problems, faulty: map[int]bool{}}
}

// kindOf returns the proper name of a document's kind, or nothing for one that is passed over. A
// mistyped kind is an error, since apply --delete would take its resource for removed.
func (d *Dir) kindOf(in *decoder, root *yaml.Node) string {
	in.conceal = true // It may be a secret.
	defer func() { in.conceal = false }()
	top := map[string]*yaml.Node{}
	if root.Kind == yaml.MappingNode {
		for _, m := range in.members(root, "", foldName) {
			top[foldName(m.key.Value)] = m.value
		}
	}
	text := func(key string) string { return strings.TrimSpace(cmp.Or(top[key], &yaml.Node{}).Value) }
	kind, version, at := text("kind"), strings.ToLower(text("apiversion")), in.position(cmp.Or(top["kind"], root))
	names := []string{kindDeployment, kindUpload}
	for _, kind := range Kinds() {
		names = append(names, kind.Name)
	}
	known := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, kind) })
	kind = fmt.Sprintf("%.80s", kind)
	advice, ours := spelling.Suggestion(kind, "", names), slices.Contains([]string{"", "v1", types.APIVersion}, version)
	switch {
	case len(in.faulty) > 0:
	case known >= 0 && ours:
		return names[known]
	case known >= 0 && (strings.HasPrefix(version, "fission") || spelling.Suggestion(version, "", []string{types.APIVersion}) != ""):
		in.errorf(top["apiversion"], "apiVersion is %.80q; write %s", text("apiversion"), types.APIVersion)
	case strings.Contains(in.document.text, "kind:") && root.Kind != yaml.MappingNode:
		in.errorf(root, `a document must be a block of fields, each as "name: value"; put a line --- between two documents`)
	case kind == "" && cmp.Or(top["metadata"], top["apiversion"], top["include"], top["uid"]) != nil:
		in.errorf(root, "the document has no kind; add a line such as 'kind: Function'")
	case kind == "":
		d.Problems.Warnf(at, "a document with no kind is skipped")
	case strings.EqualFold(kind, kinds.Of[*types.FunctionVersion]().Name):
		d.Problems.Warnf(at, "a FunctionVersion is skipped: the platform makes one for each revision that goes live")
	case advice != "" && ours:
		d.Problems.Errorf(at, "there is no kind %q%s", kind, advice)
		d.incomplete = true
	case strings.ContainsFunc(kind, func(r rune) bool { return r > unicode.MaxASCII }):
		in.errorf(top["kind"], "kind %q has characters that are not ASCII, such as full-width letters or curly quotes; type it again", kind)
	case known >= 0:
		d.Problems.Warnf(at, "a %s of apiVersion %.80q is not Fission's, and is skipped", kind, version)
	default:
		d.Problems.Warnf(at, "kind %q is not one that specs can declare, and is skipped", kind)
	}
	d.incomplete = d.incomplete || len(in.faulty) > 0
	return ""
}

func (d *Dir) readDeployment(in *decoder, root *yaml.Node) {
	read := Deployment{Source: in.Source}
	in.decode(root, reflect.ValueOf(&read).Elem(), "")
	switch read.UID = strings.TrimSpace(read.UID); {
	case d.Deployment.File != "":
		d.Problems.Errorf(in.Position, "there is a DeploymentConfig at %s already; a directory is one deployment, so remove one", d.Deployment.Position)
		return
	case read.UID == "":
		d.Problems.Errorf(in.At("uid"), "the DeploymentConfig has no uid; give it one that no other deployment has, such as a UUID")
	}
	d.Deployment = read
}

func (d *Dir) readUpload(in *decoder, root *yaml.Node) {
	upload := &Upload{Source: in.Source}
	in.decode(root, reflect.ValueOf(upload).Elem(), "")
	switch first := d.byName[upload.Name]; {
	case upload.Name == "":
		d.Problems.Errorf(in.At("name"), "the ArchiveUploadSpec has no name; give it the one that a package has in 'url: %sNAME'", uploadScheme)
	case first != nil:
		d.Problems.Errorf(in.At("name"), "archive %q is also declared at %s; remove or rename one", upload.Name, first.At("name"))
	default:
		d.byName[upload.Name], d.Uploads = upload, append(d.Uploads, upload)
	}
}

func (d *Dir) readResource(in *decoder, root *yaml.Node, kind kinds.Kind) {
	object := in.object(root, kind)
	if d.ForceNamespace {
		setNamespace(object, func(string) string { return d.Namespace })
	} else {
		own := cmp.Or(object.GetNamespace(), d.Namespace)
		setNamespace(object, func(stated string) string { return cmp.Or(stated, own) })
	}
	object = Plain(kind, object)
	read := &Resource{KeyOf(kind, object), object, in.Source}
	for _, fault := range Faults(object, nil) {
		if at := in.At(fault.Field); !in.faulty[at.Line] {
			d.Problems.Errorf(at, "%s: %s", read.Key, describe(fault))
		}
	}
	if first := d.byKey[read.Key]; first != nil {
		d.Problems.Errorf(in.At("metadata.name"), "%s is also declared at %s; remove or rename one", read.Key, first.At("metadata.name"))
		return
	}
	d.byKey[read.Key], d.Resources = read, append(d.Resources, read)
}

func (d *decoder) object(root *yaml.Node, kind kinds.Kind) types.Object {
	object := kind.New()
	d.conceal = kind.Name == "Secret"
	d.decode(root, reflect.ValueOf(object).Elem(), "")
	return object
}

// Faults lists what a platform would refuse in an object that is to replace old, or nil.
func Faults(object, old types.Object) field.ErrorList {
	resource, isResource := object.(types.Resource)
	if !isResource {
		return kinds.ValidateNative(object, old)
	}
	if env, isEnvironment := object.(*types.Environment); isEnvironment && old != nil {
		return append(env.Validate(), env.ValidateUpdate(old.(*types.Environment))...)
	}
	return resource.Validate()
}

func describe(fault *field.Error) string {
	if strings.HasPrefix(fault.Detail, "must be the object's own namespace") {
		return fault.Error() + "; remove it, or pass --force-namespace"
	}
	return fault.Error()
}
