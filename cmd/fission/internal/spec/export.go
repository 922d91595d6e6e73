package spec

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/cmd/fission/internal/archive"
	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/specdir"
	zips "example.com/fission-bundle/internal/archive"
	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

func exportVerb() command.Command {
	return command.Command{
		Names:     "export",
		Summary:   "Write what the platform has, code included, as a new spec directory",
		Arguments: "DIRECTORY",
		Examples:  []string{"fission spec export specs", "fission spec export backup -A --secrets"},
		Flags: append([]cli.Flag{
			command.Switch("all-namespaces A", "export every namespace"),
			command.Switch("secrets", "export secrets too, with their values"),
		}, identityFlags()...),
		Run: export,
	}
}

// exporter turns what a platform holds into what another could be given.
type exporter struct {
	*command.Call
	path string
	held inventory
	// out is the objects to write, as they are to be declared.
	out inventory

	versions map[specdir.Key]*types.FunctionVersion
	// standIns are the names of the functions that versions have become.
	standIns map[specdir.Key]string
}

func export(ctx context.Context, call *command.Call) error {
	if call.Flags.NArg() != 1 || call.Flags.Args().First() == "" {
		return command.Usagef("give the one directory to write, as in: fission spec export specs")
	}
	e := &exporter{Call: call, path: call.Flags.Args().First(), out: inventory{objects: map[specdir.Key]types.Object{}}}
	entries, err := os.ReadDir(e.path)
	isNew := errors.Is(err, fs.ErrNotExist)
	if len(entries) > 0 {
		return fmt.Errorf("%s is not empty; name a new directory, so that nothing is overwritten", e.path)
	} else if err != nil && !isNew {
		return err
	}
	if err := e.read(ctx); err != nil {
		return err
	}
	e.choose()
	if err := e.write(ctx); err != nil {
		return errors.Join(err, e.discard(isNew))
	}
	fmt.Fprintf(call.Out, "Exported %s to %s\n", count(len(e.out.keys), "resource", "resources"), e.path)
	call.Hintf("Deploy them elsewhere with: fission spec apply --wait --specdir %s", e.path)
	return nil
}

func (e *exporter) read(ctx context.Context) (err error) {
	namespace := e.Namespace
	if e.Flags.Bool("all-namespaces") {
		namespace = metav1.NamespaceAll
	}
	if e.held, err = takeInventory(ctx, e.Call, namespace); err != nil {
		return err
	}
	used := map[specdir.Key]bool{}
	for _, object := range e.held.objects {
		for _, reference := range specdir.References(object) {
			used[reference.Key] = true
		}
	}
	var withheld []specdir.Key
	e.held.keys = slices.DeleteFunc(e.held.keys, func(key specdir.Key) bool {
		if key.Kind.Native() && !used[key] && isClustersOwn(e.held.objects[key]) {
			return true
		} else if is[*corev1.Secret](key) && !e.Flags.Bool("secrets") {
			withheld = append(withheld, key)
			return true
		}
		return false
	})
	if len(withheld) > 0 {
		e.Warnf("secrets are left out: %s; create them where the export lands, or pass --secrets", output.Join(withheld, ", ", specdir.Key.Short))
	}
	if err := e.held.reveal(ctx, e.Call, resource.All); err != nil {
		return err
	}
	versions, err := e.Resources.FunctionVersions(namespace).List(ctx, metav1.ListOptions{})
	e.versions, e.standIns = map[specdir.Key]*types.FunctionVersion{}, map[specdir.Key]string{}
	for _, version := range versions.Items {
		e.versions[specdir.KeyFor[*types.FunctionVersion](version.Namespace, version.Name)] = version
	}
	return err
}

// isClustersOwn recognises the secrets and config maps that Kubernetes, Helm or the platform keeps.
func isClustersOwn(object types.Object) bool {
	return len(object.GetOwnerReferences()) > 0 || object.GetLabels()["app.kubernetes.io/managed-by"] != "" ||
		strings.HasPrefix(object.GetNamespace(), "kube-") || slices.Contains([]string{"kube-root-ca.crt", "fission-instances"}, object.GetName())
}

func (e *exporter) choose() {
	for _, key := range e.held.keys {
		object := specdir.Plain(key.Kind, e.held.objects[key])
		for _, annotation := range []string{resource.OwnerUID, resource.OwnerName, annotationDeclared} {
			delete(object.GetAnnotations(), annotation)
		}
		if err := e.adapt(key, object); err != nil {
			e.Warnf("%s is left out: %v", key, err)
		} else {
			e.out.add(key, object)
		}
	}
}

// adapt makes a copy of an object fit for another platform, or says why it cannot be.
func (e *exporter) adapt(key specdir.Key, object types.Object) error {
	if faults := specdir.Faults(object, nil); len(faults) > 0 {
		return fmt.Errorf("it is not valid: %w", faults.ToAggregate())
	}
	if target := kinds.Target(object); target != nil { // A canary leaves its old function in the route, which may be deleted since.
		maps.DeleteFunc(target.FunctionWeights, func(name string, weight int) bool {
			return weight == 0 && e.out.objects[specdir.KeyFor[*types.Function](key.Namespace, name)] == nil
		})
	}
	for _, reference := range specdir.References(object) {
		if reference.Essential && e.out.objects[reference.Key] == nil {
			return fmt.Errorf("it refers to %s, which is missing", reference.Key)
		}
	}
	switch stored := e.held.objects[key].(type) {
	case *types.Package:
		state := buildstate.Current(stored).Status.BuildStatus
		if state == types.BuildFailed && !stored.Spec.Source.Empty() {
			e.Warnf("the source of %s is exported, and its last build failed", key)
		}
		if state != types.BuildNone {
			object.(*types.Package).Spec.Deployment = types.Archive{}
		}
	case *types.Function:
		if resource.Refusal(stored) != nil {
			e.Warnf("%s is exported as it is stored, which is not what serves; to export that, run 'fission fn rollback' first", key)
		}
		e.unpinDestinations(key, object.(*types.Function))
	case *types.FunctionAlias:
		return e.adaptAlias(stored, object.(*types.FunctionAlias))
	case *types.CanaryConfig:
		if stored.Status.Ended() {
			return errors.New("its rollout has ended, and would begin again")
		} else if kinds.Target(e.held.objects[specdir.KeyFor[*types.HTTPTrigger](key.Namespace, stored.Spec.Trigger)]).Alias != "" {
			return errors.New("it moves calls between versions, which stay behind")
		}
	}
	if target := kinds.Target(object); target != nil {
		return e.unpin(key, target)
	}
	return nil
}

// write leaves the DeploymentConfig to the last, so that what is cut short cannot be applied.
func (e *exporter) write(ctx context.Context) error {
	everywhere := e.Flags.Bool("all-namespaces")
	for _, key := range e.out.keys {
		object, folder, mode := e.out.objects[key], "", fs.FileMode(0o666)
		if everywhere {
			folder = key.Namespace
		} else if key.Namespace == metav1.NamespaceDefault {
			specdir.DropNamespace(object)
		}
		documents, err := e.writeArchives(ctx, folder, object)
		if err != nil {
			return fmt.Errorf("cannot export the code of %s: %w", key, err)
		}
		if is[*corev1.Secret](key) {
			mode = 0o600
			e.Warnf("the secrets' values are in plain text in %s; only you can read their files, which should stay out of version control", e.path)
		}
		if err := writeNew(filepath.Join(e.path, folder, specdir.FileName(key)), specdir.Render(append(documents, specdir.FieldsOf(object))...), mode); err != nil {
			return err
		}
	}
	return writeIdentity(e.Call, e.path)
}

// writeArchives saves those that the platform keeps, byte for byte, and makes the package refer to the files.
func (e *exporter) writeArchives(ctx context.Context, folder string, object types.Object) (documents []specdir.Fields, err error) {
	for _, slot := range specdir.Slots(object) {
		if _, stored := depot.IDIn(slot.URL); !stored && len(slot.Literal) == 0 {
			continue
		}
		name := object.GetName() + "." + slot.Name
		file := path.Join(folder, "archives", name)
		ending, err := e.save(ctx, filepath.Join(e.path, file), *slot.Archive)
		if err != nil {
			return nil, err
		}
		declared := &specdir.Upload{Name: strings.TrimPrefix(folder+"."+name, "."), RootDir: specdir.OwnRoot, Include: []string{file + ending}}
		*slot.Archive, documents = declared.Archive(), append(documents, specdir.FieldsOf(declared))
	}
	return documents, nil
}

// save returns the ending that it has given the file's name.
func (e *exporter) save(ctx context.Context, file string, code types.Archive) (ending string, err error) {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return "", err
	}
	saved, err := os.Create(file)
	if err != nil {
		return "", err
	}
	start := make([]byte, zips.SignatureSize)
	if err = archive.StoreOf(e.Call).Copy(ctx, saved, code); err == nil {
		_, _ = io.NewSectionReader(saved, 0, zips.SignatureSize).Read(start) // What is shorter is no zip.
	}
	if err = errors.Join(err, saved.Close()); err != nil || !zips.IsZip(start) {
		return "", err
	}
	return ".zip", os.Rename(file, file+".zip")
}

// discard removes half an export, from a directory that was empty or new.
func (e *exporter) discard(isNew bool) (err error) {
	if isNew {
		return os.RemoveAll(e.path)
	}
	entries, err := os.ReadDir(e.path)
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(e.path, entry.Name())))
	}
	return err
}
