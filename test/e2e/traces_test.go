package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/test/internal/collector"
)

// witness tells the test of each call, and of any of the exporter's settings that it can see.
const witness = `module.exports = async ({ request: { headers } }) => {
  const settings = Object.keys(process.env).filter((name) => name.startsWith('OTEL_'));
  console.log('called');
  await fetch(process.env.TEST + '?' + new URLSearchParams({ name: headers['x-fission-function-name'], parent: headers.traceparent, settings }));
  return { status: 200, body: 'done' };
};`

// The caller's span, in traceparent.
const callerTrace, callerSpan = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"

// witnessed is a platform with a function behind each kind of trigger.
type witnessed struct {
	*platform
	// parents has the traceparent of each function's first call.
	parents sync.Map
}

// witnesses names the functions.
func witnesses() []string {
	return []string{"ticked", "told", "answered", "watching", "queued", "next"}
}

// startWitnessed returns once each function has been called.
func startWitnessed(t *testing.T, environ []string, flags ...string) *witnessed {
	testkit.Need(t, "node")
	w := &witnessed{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		testkit.Same(t, "the exporter's settings in a function", r.FormValue("settings"), "")
		w.parents.LoadOrStore(r.FormValue("name"), r.FormValue("parent"))
	}))
	t.Cleanup(server.Close)
	w.platform = startBundleWith(t, func(cmd *exec.Cmd) { cmd.Env = append(cmd.Env, environ...) }, newDataDir(t), flags...)
	code := filepath.Join(t.TempDir(), "witness.js")
	testkit.Must(t, os.WriteFile(code, []byte(witness), 0o600))
	w.fission("env", "create", "--name", "node", "--image", "node", "--poolsize", "1", "--runtime-env", "TEST="+server.URL)
	for _, name := range witnesses() {
		w.fission("fn", "create", "--name", name, "--env", "node", "--code", code)
	}
	w.run("fn update --name queued --async-on-success next",
		"route create --name later --function queued --url /later --method POST --invocation-mode async",
		"mqt create --name orders --function told --topic in --resptopic out",
		"mqt create --name replies --function answered --topic out",
		"watch create --name maps --function watching --type ConfigMap",
		"configmap create --name seen --from-literal k=v")
	w.fission("timer", "create", "--name", "often", "--function", "ticked", "--cron", "@every 1s")
	w.post(w.APIServer+wire.TopicPath("in"), http.StatusOK)
	w.post(w.Router+"/later", http.StatusAccepted)
	for _, name := range witnesses() {
		testkit.Eventually(t, func() error {
			if _, called := w.parents.Load(name); !called {
				return fmt.Errorf("%q has not been called", name)
			}
			return nil
		})
	}
	return w
}

func (w *witnessed) run(commands ...string) {
	w.t.Helper()
	for _, command := range commands {
		w.fission(strings.Fields(command)...)
	}
}

func (w *witnessed) post(url string, want int) {
	w.t.Helper()
	request, err := http.NewRequest(http.MethodPost, url, strings.NewReader("{}"))
	testkit.Must(w.t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + w.Token}, "Traceparent": {"00-" + callerTrace + "-" + callerSpan + "-01"}}
	testkit.Same(w.t, "the status of "+url, readReply(newClient().Do(request)).status, want)
}

func TestATriggerItsRouterItsColdStartAndItsFunctionShareATrace(t *testing.T) {
	t.Parallel()
	spans := collector.Start(t)
	w := startWitnessed(t, append(spans.Environ("grpc"), "OTEL_EXPORTER_OTLP_HEADERS=authorization=Basic%20abc", "OTEL_RESOURCE_ATTRIBUTES=team=shop"))
	testkit.Must(t, w.Stop())

	for name, want := range map[string]string{
		"ticked":   "invoke ticked < timer often",
		"watching": "invoke watching < watch maps",
		"told":     "invoke told < mqtrigger orders < publish in < the caller",
		"answered": "invoke answered < mqtrigger replies < mqtrigger orders < publish in < the caller",
		"queued":   "invoke queued < async queued < POST /later < the caller",
		"next":     "invoke next < onsuccess queued < async queued < POST /later < the caller",
	} {
		parent, _ := w.parents.Load(name)
		ids := strings.Split(parent.(string), "-")
		if len(ids) != 4 {
			t.Fatalf("%q got the traceparent %q", name, parent)
		}
		testkit.Same(t, "the spans above "+name, describe(spans.Ancestry(ids[2])), want)
		if !slices.ContainsFunc(spans.Spans(), func(span collector.Span) bool {
			return span.Trace == ids[1] && describe(spans.Ancestry(span.ID)) == "load < cold start < await slot < "+want
		}) {
			t.Errorf("the cold start of %q is not in its trace", name)
		}
	}
	first := spans.Spans()[0]
	testkit.Same(t, "the sender", []string{first.Service, first.Resource["team"], first.Authorization}, []string{"fission-bundle", "shop", "Basic abc"})
}

func describe(ancestry []collector.Span) string {
	var names []string
	for _, span := range ancestry {
		if names = append(names, span.Name); span.Trace == callerTrace && span.Parent == callerSpan {
			names = append(names, "the caller")
		}
	}
	return strings.Join(names, " < ")
}
