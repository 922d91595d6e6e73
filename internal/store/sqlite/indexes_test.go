package sqlite

import (
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

func TestListsUseIndexesThatAnOlderFileGains(t *testing.T) {
	path := filepath.Join(t.TempDir(), "resources.db")
	older := mustOpen(t, path)
	for _, x := range indexes() {
		_, err := older.db.Exec("DROP INDEX "+x.name+"; INSERT INTO objects VALUES (?, 'team', 'damaged', 1, '{')", x.kind)
		testkit.Must(t, err)
	}
	metadata := metav1.ObjectMeta{Namespace: "team", Name: "a", Labels: map[string]string{wire.FunctionLabel: "a"}}
	fn := &types.Function{ObjectMeta: metadata}
	fn.Spec.Package.PackageRef.Name = "code"
	cases := []struct {
		index   string
		kind    kinds.Kind
		object  types.Object
		options metav1.ListOptions
	}{
		{"functions_by_package", kinds.Of[*types.Function](), fn, metav1.ListOptions{FieldSelector: store.PackageField + "=code"}},
		{"versions_by_function", kinds.Of[*types.FunctionVersion](), &types.FunctionVersion{ObjectMeta: metadata}, metav1.ListOptions{LabelSelector: wire.FunctionLabel + "=a"}},
	}
	for _, c := range cases {
		_, err := older.Create(t.Context(), c.kind, c.object)
		testkit.Must(t, err)
	}

	s := mustOpen(t, path)
	for _, c := range cases {
		found, _, err := s.List(t.Context(), c.kind, "team", c.options)
		testkit.Must(t, err)
		testkit.Same(t, c.index+": objects found", len(found), 1)

		wanted := filter{namespace: "team"}
		wanted.labels, wanted.fields, err = store.ListSelectors(c.kind, c.options)
		testkit.Must(t, err)
		query, args := wanted.candidates(c.kind)
		var plan string
		testkit.Must(t, s.db.QueryRow("EXPLAIN QUERY PLAN "+query, args...).Scan(new(int), new(int), new(int), &plan))
		if !strings.Contains(plan, c.index) {
			t.Errorf("%s is not used: %s", c.index, plan)
		}
	}
}
