package versiontext

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

func TestServingSaysWhatBecameOfAnUpdate(t *testing.T) {
	for status, want := range map[metav1.ConditionStatus]string{"True": "v12", "Unknown": "v12 (updating)", "False": "v12 (update failed)"} {
		fn := &types.Function{}
		fn.Status.Conditions = []metav1.Condition{{Type: types.ConditionUpToDate, Status: status}}
		testkit.Same(t, "before anything has served", Serving(fn), "")
		fn.Status.Serving.Version = "shop-v2-v12"
		testkit.Same(t, string(status), Serving(fn), want)
		fn.Generation++
		testkit.Same(t, "with a status that is about an earlier spec", Serving(fn), "v12 (updating)")
	}
}
