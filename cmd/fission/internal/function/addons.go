package function

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"example.com/fission-bundle/cmd/fission/internal/setting"
	"example.com/fission-bundle/types"
)

// addOnSettings fill in the optional parts of a spec. Any flag of a part turns that part on, so
// the flag that can turn it off comes last.
func addOnSettings() settings {
	return slices.Concat(streamingSettings(), provisioningSettings(), versioningSettings(), asyncSettings(), stateSettings(), toolSettings())
}

func streamingSettings() settings {
	streaming := func(f *types.Function) *types.Streaming { return setting.Ensure(&f.Spec.Streaming) }
	return settings{
		setting.Text("streaming-protocol", "the streams' `PROTOCOL`: auto, sse, chunked or websocket", func(f *types.Function, name string) {
			streaming(f).Protocol = name
		}),
		setting.Count("streaming-idle-timeout", "end a stream after this many silent `SECONDS`", func(f *types.Function, n int) {
			streaming(f).IdleTimeoutSeconds = n
		}),
		setting.Count("streaming-max-duration", "end a stream after this many `SECONDS` in all", func(f *types.Function, n int) {
			streaming(f).MaxDurationSeconds = n
		}),
		setting.Switch("streaming", "bound streamed replies, which work without it too", func(f *types.Function, on bool) { toggle(&f.Spec.Streaming, on) }),
	}
}

func provisioningSettings() settings {
	return settings{
		setting.Repeated("provisioned-schedule", "a `SCHEDULE` for another target: name=N;start=CRON;duration=D;target=T", setWindows),
		setting.Count("provisioned-concurrency", "keep `N` instances loaded", func(f *types.Function, n int) {
			provisioned := setting.Ensure(&f.Spec.ProvisionedConcurrency)
			provisioned.Target = n
			toggle(&f.Spec.ProvisionedConcurrency, n > 0 || len(provisioned.Windows) > 0)
		}),
	}
}

func versioningSettings() settings {
	return settings{
		setting.Positive("retain-versions", "keep the newest `N` versions, beside those in use; 10 unless set", func(f *types.Function, n int) { setting.Ensure(&f.Spec.Versioning).Retain = &n }),
		setting.Parsed("versioning", "Fission's `MODE`: auto, manual or off; whichever it is, each revision that goes live is a version", func(f *types.Function, mode string) error {
			if !slices.Contains([]string{"auto", "manual", "off"}, mode) {
				return fmt.Errorf("%q is not auto, manual or off", mode)
			}
			setting.Ensure(&f.Spec.Versioning).Mode = mode
			toggle(&f.Spec.Versioning, mode != "off")
			return nil
		}),
	}
}

func stateSettings() settings {
	state := func(f *types.Function) *types.State { return setting.Ensure(&f.Spec.State) }
	return settings{
		setting.Text("state-keyspace", "the `NAME` of the store's keyspace", func(f *types.Function, name string) { state(f).Keyspace = name }),
		setting.Count("state-max-keys", "allow `N` keys in the store", func(f *types.Function, n int) { state(f).MaxKeys = int64(n) }),
		setting.Count("state-max-value-bytes", "allow values of `N` bytes in the store", func(f *types.Function, n int) { state(f).MaxValueBytes = int64(n) }),
		setting.Parsed("state-ttl", "forget a key after this `DURATION`", func(f *types.Function, text string) (err error) {
			state(f).DefaultTTL, err = parseDuration(text)
			return err
		}),
		setting.Text("state-sticky-source", "the `PART` of a request that chooses its instance", func(f *types.Function, source string) {
			setting.Ensure(&state(f).Sticky).Source = source
		}),
		setting.Text("state-sticky-name", "the `NAME` of that header or parameter", func(f *types.Function, name string) {
			setting.Ensure(&state(f).Sticky).Name = name
		}),
		setting.Switch("state", "give the function a key-value store", func(f *types.Function, on bool) { toggle(&f.Spec.State, on) }),
	}
}

func toolSettings() settings {
	tool := func(f *types.Function) *types.Tool { return setting.Ensure(&f.Spec.Tool) }
	return settings{
		setting.Text("tool-name", "the MCP tool's `NAME`", func(f *types.Function, name string) { tool(f).ToolName = name }),
		setting.Text("tool-description", "the `TEXT` that describes the MCP tool", func(f *types.Function, text string) { tool(f).Description = text }),
		setting.Parsed("tool-input-schema", "the `FILE` with the MCP tool's JSON Schema", func(f *types.Function, path string) error {
			schema, err := os.ReadFile(path)
			if err == nil && !json.Valid(schema) {
				return fmt.Errorf("%s does not hold JSON", path)
			}
			tool(f).InputSchema = &runtime.RawExtension{Raw: schema}
			return err
		}),
		setting.Switch("expose-as-mcp", "offer the function as an MCP tool", func(f *types.Function, on bool) { toggle(&f.Spec.Tool, on) }),
	}
}

func toggle[T any](part **T, on bool) {
	if on {
		setting.Ensure(part)
	} else {
		*part = nil
	}
}

func parseDuration(text string) (*metav1.Duration, error) {
	length, err := time.ParseDuration(text)
	if err != nil || length < 0 {
		return nil, fmt.Errorf("%q is not a duration, such as 90s or 2h", text)
	}
	return &metav1.Duration{Duration: length}, nil
}

func setWindows(fn *types.Function, schedules []string) error {
	provisioned := setting.Ensure(&fn.Spec.ProvisionedConcurrency)
	provisioned.Windows = nil
	for _, schedule := range schedules {
		var fields map[string]string
		malformed := setting.MergePairs(&fields, strings.Split(schedule, ";"))
		target, err := strconv.Atoi(fields["target"])
		window := types.ProvisionedWindow{Name: fields["name"], Start: fields["start"], Duration: fields["duration"], Target: target}
		if malformed != nil || err != nil || len(fields) != 4 || window.Name == "" || window.Start == "" || window.Duration == "" {
			return fmt.Errorf("%q is not a schedule, such as 'name=day;start=0 9 * * *;duration=8h;target=5'", schedule)
		}
		provisioned.Windows = append(provisioned.Windows, window)
	}
	return nil
}
