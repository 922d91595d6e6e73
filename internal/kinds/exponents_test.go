package kinds

import (
	"testing"

	"example.com/fission-bundle/types"
)

func TestOnlyQuantitiesHaveTheirExponentsBounded(t *testing.T) {
	for amount, refused := range map[string]bool{
		`"1e-999999999"`: true, `1E+999999999`: true, `" 1.e100 "`: true, `"e-2147483647"`: true,
		`"1e99"`: false, `1e9`: false, `"128Mi"`: false, `"128mi"`: false, `"1Ki"`: false, `"1ee"`: false,
	} {
		document := `{"metadata": {"name": "12e4567"}, "spec": {"resources": {"limits": {"memory": ` + amount + `}}}}`
		if err := CheckExponents([]byte(document), new(types.Function)); (err != nil) != refused {
			t.Errorf("%s: got %v", amount, err)
		}
	}
}
