package kinds

import (
	"encoding/json"
	"errors"
	"regexp"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
)

var longExponent = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([eE][-+]?)[0-9]{3,}([^0-9A-Za-z+/=]|$)`)
})

// CheckExponents refuses JSON that would give a value a quantity such as 1e-999999999, which takes
// apimachinery hours to round. It overwrites the value.
//
// Only decoding can tell a quantity from text that looks like one, such as a commit's hash. So it decodes
// a copy in which each long exponent is too long to be parsed at all, and one in which it is harmless.
func CheckExponents(document []byte, value any) error {
	long := longExponent()
	fails := func(exponent string) bool {
		return errors.Is(json.Unmarshal(long.ReplaceAll(document, []byte("${1}"+exponent+"$2")), value), resource.ErrSuffix)
	}
	if long.Match(document) && fails("99999999999999999999") && !fails("000") {
		return errors.New("a quantity's exponent may have two digits, a fixed limit; write one such as 500m or 128Mi")
	}
	return nil
}
