package dashboard

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/versiontext"
	"example.com/fission-bundle/types"
)

// functionRow is a function in the overview.
type functionRow struct {
	Namespace   string `json:"namespace"`
	Name        string `json:"name"`
	Environment string `json:"environment"`
	State       state  `json:"state"`
	// Serving is the version that takes its calls, and what has become of any update since.
	Serving string `json:"serving,omitempty"`
}

// functionFacts is the head of a function's page.
type functionFacts struct {
	functionRow
	Created        time.Time          `json:"created"`
	Package        string             `json:"package"`
	EntryPoint     string             `json:"entryPoint"`
	Executor       types.ExecutorType `json:"executor"`
	MinInstances   int                `json:"minInstances"`
	MaxInstances   int                `json:"maxInstances"`
	TimeoutSeconds float64            `json:"timeoutSeconds"`
	// Update says why the stored spec is not the one serving.
	Update  string   `json:"update,omitempty"`
	Aliases []string `json:"aliases,omitempty"`
	// Ignored names the fields that have no effect.
	Ignored string `json:"ignored,omitempty"`
}

// buildFacts is the latest build of a function's package.
type buildFacts struct {
	Package string            `json:"package"`
	Status  types.BuildStatus `json:"status"`
	Log     string            `json:"log"`
}

func namespaceOf(r *http.Request) string {
	return cmp.Or(r.URL.Query().Get("namespace"), metav1.NamespaceDefault)
}

func rowOf(fn *types.Function) functionRow {
	return functionRow{fn.Namespace, fn.Name, fn.Spec.Environment.Name, functionState(fn), versiontext.Serving(fn)}
}

func (d *Dashboard) functions(r *http.Request) (any, error) {
	list, err := d.Client.Functions(metav1.NamespaceAll).List(r.Context(), metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	rows := make([]functionRow, len(list.Items))
	for i, fn := range list.Items {
		rows[i] = rowOf(fn)
		rows[i].State.Message = fmt.Sprintf("%.240s", rows[i].State.Message) // It may be a stack trace.
	}
	return rows, nil
}

func (d *Dashboard) named(r *http.Request) (*types.Function, error) {
	return d.Client.Functions(namespaceOf(r)).Get(r.Context(), httpapi.PathParam(r, "name"))
}

func (d *Dashboard) function(r *http.Request) (any, error) {
	fn, err := d.named(r)
	if err != nil {
		return nil, err
	}
	spec := &fn.Spec
	facts := functionFacts{
		functionRow: rowOf(fn), Created: fn.CreationTimestamp.Time,
		Package: spec.Package.PackageRef.Name, EntryPoint: spec.Package.FunctionName, Executor: spec.Executor(),
		MinInstances: spec.MinInstances(), MaxInstances: spec.MaxInstances(), TimeoutSeconds: spec.Timeout().Seconds(),
	}
	if ignored := meta.FindStatusCondition(fn.Status.Conditions, types.ConditionFieldsIgnored); ignored != nil {
		facts.Ignored = ignored.Message
	}
	if lag := versiontext.Lag(fn); lag != nil {
		facts.Update = strings.TrimSpace(lag.Message)
	}
	aliases, err := client.Of[*types.FunctionAlias](d.Client, fn.Namespace).List(r.Context(), metav1.ListOptions{})
	for _, alias := range aliases.Items {
		if alias.Spec.FunctionName == fn.Name {
			facts.Aliases = append(facts.Aliases, alias.Name+": "+versiontext.Split(alias))
		}
	}
	return facts, err
}

func (d *Dashboard) build(r *http.Request) (any, error) {
	fn, err := d.named(r)
	if err != nil {
		return nil, err
	}
	if fn.Spec.Executor() == types.ExecutorContainer {
		return buildFacts{Status: types.BuildNone}, nil
	}
	pkg, err := d.Client.Packages(fn.Namespace).Get(r.Context(), fn.Spec.Package.PackageRef.Name)
	if err != nil {
		return nil, err
	}
	status := cmp.Or(pkg.Status.BuildStatus, types.BuildPending)
	if pkg.Spec.Source.Empty() {
		status = types.BuildNone
	}
	return buildFacts{pkg.Name, status, pkg.Status.BuildLog}, nil
}
