package mirror

import (
	"fmt"
	"log/slog"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/types"
)

func TestANewListPassesOnWhatWasMissed(t *testing.T) {
	m := New(client.Over(nil), slog.New(slog.DiscardHandler))
	var seen []string
	Follow(m.View(), func(key Key, fn *types.Function) { seen = append(seen, fmt.Sprint(key.Name, " ", fn != nil)) })
	function := func(name, version string) any {
		return &types.Function{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: version}}
	}
	f := reflected{feedsOf[*types.Function](m)[metav1.NamespaceAll]}
	_ = f.Replace([]any{function("same", "1"), function("changed", "2"), function("deleted", "3")}, "3")
	seen = nil
	_ = f.Replace([]any{function("same", "1"), function("changed", "4"), function("new", "5")}, "6")
	if want := []string{"changed true", "new true", "deleted false"}; !slices.Equal(seen, want) {
		t.Errorf("got %q, want %q", seen, want)
	}
}
