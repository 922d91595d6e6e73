package sidecar

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/tokens"
)

// Container is the name of the fetcher's container.
const Container = "fetcher"

// nameplatePrefix has the version of what follows it.
const nameplatePrefix = "fission-nameplate/1 "

// Nameplate says which function a pod runs. The pool manager makes it, the fetcher prints it, and
// the logger finds it in the pod's log files. Labels would come too late for a load that fails.
type Nameplate struct {
	Function string       `json:"function"`
	UID      k8stypes.UID `json:"uid"`
	// Container is the runtime's.
	Container string `json:"container"`
	// Seal ties the fields above to one pod of one installation, since any pod can print such a line.
	Seal string `json:"seal"`
	// Since is when a warm pod was given the function, by its node's clock. It is zero if the pod
	// was started for the function.
	Since time.Time `json:"since,omitzero"`
}

// Sealed returns the nameplate as it is valid for a pod.
func (n Nameplate) Sealed(key, namespace, pod string) Nameplate {
	mac := hmac.New(sha256.New, []byte(key))
	fmt.Fprintf(mac, "nameplate %q %q %q %q %q", namespace, pod, n.Function, n.UID, n.Container)
	n.Seal = hex.EncodeToString(mac.Sum(nil))
	return n
}

// Valid reports whether it was sealed with one of the keys, for that pod.
func (n Nameplate) Valid(keys *tokens.Ring, namespace, pod string) bool {
	return slices.ContainsFunc(keys.All(), func(key string) bool { return tokens.Equal(n.Seal, n.Sealed(key, namespace, pod).Seal) })
}

// Line is the nameplate as it is printed, with a line's end.
func (n Nameplate) Line() []byte {
	encoded, _ := json.Marshal(n) // Strings and the present time always encode.
	return fmt.Appendf(nil, "%s%s\n", nameplatePrefix, encoded)
}

// ParseNameplate is the reverse of Line.
func ParseNameplate(line []byte) (n Nameplate, ok bool) {
	encoded, ok := bytes.CutPrefix(line, []byte(nameplatePrefix))
	return n, ok && json.Unmarshal(encoded, &n) == nil
}
