package setting

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"example.com/fission-bundle/types"
)

// Metadata is the settings for an object's labels and annotations.
func Metadata[T types.Object]() Table[T] {
	return Table[T]{
		Repeated("labels", "set labels, as `KEY=VALUE,...`; KEY- removes one", func(object T, pairs []string) error {
			labels := object.GetLabels()
			err := MergePairs(&labels, SplitCommas(pairs))
			object.SetLabels(labels)
			return err
		}),
		Repeated("annotation", "set an annotation, as `KEY=VALUE`; KEY- removes it", func(object T, pairs []string) error {
			annotations := object.GetAnnotations()
			err := MergePairs(&annotations, pairs)
			object.SetAnnotations(annotations)
			return err
		}),
	}
}

// Resources is the settings for an instance's processor time and memory.
func Resources[T any](of func(T) *corev1.ResourceRequirements) Table[T] {
	return Table[T]{
		Count("mincpu", "processor time to reserve, in `MILLICORES`; 0 for none", func(object T, n int) {
			setQuantity(&of(object).Requests, corev1.ResourceCPU, n, "m")
		}),
		Count("maxcpu", "limit on processor time, in `MILLICORES`; 0 for none", func(object T, n int) {
			setQuantity(&of(object).Limits, corev1.ResourceCPU, n, "m")
		}),
		Count("minmemory", "memory to reserve, in `MIB`; 0 for none", func(object T, n int) {
			setQuantity(&of(object).Requests, corev1.ResourceMemory, n, "Mi")
		}),
		Count("maxmemory", "limit on memory, in `MIB`; 0 for none", func(object T, n int) {
			setQuantity(&of(object).Limits, corev1.ResourceMemory, n, "Mi")
		}),
	}
}

func setQuantity(list *corev1.ResourceList, name corev1.ResourceName, n int, unit string) {
	if n == 0 {
		delete(*list, name)
		return
	}
	if *list == nil {
		*list = corev1.ResourceList{}
	}
	(*list)[name] = resource.MustParse(strconv.Itoa(n) + unit)
}
