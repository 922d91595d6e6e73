package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/fission-bundle/internal/logs/influxtest"
	"example.com/fission-bundle/internal/testkit"
)

const (
	byFunction = `select * from "log" where "funcuid" = $funcuid `
	oldest     = byFunction + `AND "time" > $time ORDER BY time ASC`
	ofOnePod   = byFunction + `AND "pod" = $pod AND "time" > $time ORDER BY time ASC`
)

// series is how Fission's clients read a reply: by position.
type series struct {
	Name    string
	Tags    map[string]string
	Columns []string
	Values  [][]string
}

func (s series) column(i int) (cells []string) {
	for _, row := range s.Values {
		cells = append(cells, row[i])
	}
	return cells
}

func (p *platform) callAPI(method, path string, query url.Values) reply {
	request, err := http.NewRequestWithContext(p.t.Context(), method, p.APIServer+path+"?"+query.Encode(), nil)
	testkit.Must(p.t, err)
	request.Header.Set("Authorization", "Bearer "+p.Token)
	return readReply(newClient().Do(request))
}

func (p *platform) askProxy(dbType, q string, params map[string]any) reply {
	encoded, err := json.Marshal(params)
	testkit.Must(p.t, err)
	return p.callAPI(http.MethodPost, "/proxy/"+dbType, url.Values{"db": {"fissionFunctionLog"}, "q": {q}, "params": {string(encoded)}})
}

func (p *platform) seriesOf(q string, params map[string]any) []series {
	p.t.Helper()
	var answer struct{ Results []struct{ Series []series } }
	r := p.askProxy("influxdb", q, params)
	if r.status != http.StatusOK || json.Unmarshal([]byte(r.body), &answer) != nil || len(answer.Results) != 1 {
		p.t.Fatalf("%s with %v: %+v", q, params, r)
	}
	return answer.Results[0].Series
}

func (r reply) wantError(t *testing.T, status int, text string) {
	t.Helper()
	if r.status != status || !strings.Contains(r.body, text) {
		t.Errorf("want %d with %q; got %+v", status, text, r)
	}
}

func testLogProxy(t *testing.T, p *platform) {
	hostile := []string{`'; DROP TABLE log; --`, `" OR "a" = "a`, `/* $funcuid */ 100%_`, `a=b,c d\`, "cr\rin it", `\n ' OR 1=1`}
	printHostile := func() {
		body, _ := json.Marshal(hostile)
		testkit.Same(t, "reply", readReply(newClient().Post(p.Router+"/talk", "application/json", strings.NewReader(string(body)))).body, "printed")
	}
	p.deployReciter("other")
	p.printNumbers("other", 1, 3)
	p.deployReciter("talk")
	printHostile()
	first := p.instances("talk")[0].Name
	p.fission("fn", "update", "--name", "talk", "--env-var", "NEW=instance")
	p.printNumbers("talk", 1, 2)
	all := slices.Concat(hostile, []string{"1", "2"})
	p.awaitLogLines("talk", len(all))
	var fn struct{ Metadata struct{ UID string } }
	testkit.Must(t, json.Unmarshal([]byte(p.callAPI(http.MethodGet, "/v2/functions/talk", nil).body), &fn))
	uid := fn.Metadata.UID

	log := p.seriesOf(oldest, map[string]any{"funcuid": uid, "time": 0})[0]
	testkit.Same(t, "messages", log.column(5), all)
	testkit.Same(t, "first row", log.Values[0][2:], []string{"", "talk", uid, hostile[0], "default", first, "stdout"})
	second := log.Values[len(hostile)][7]
	cut, err := time.Parse(time.RFC3339Nano, log.Values[1][0])
	testkit.Must(t, err)
	for q, want := range map[string][]string{
		oldest:   all[2:],
		ofOnePod: hostile[2:],
		byFunction + `AND "time" > $time LIMIT 3`: all[2:5],
	} {
		testkit.Same(t, q, p.seriesOf(q, map[string]any{"funcuid": uid, "pod": first, "time": cut.UnixNano()})[0].column(5), want)
	}
	pods := map[string][]string{}
	for _, s := range p.seriesOf(byFunction+`group by "pod"`, map[string]any{"funcuid": uid}) {
		pods[s.Tags["pod"]] = s.column(5)
	}
	testkit.Same(t, "lines by pod", pods, map[string][]string{first: hostile, second: {"1", "2"}})

	for _, text := range hostile {
		testkit.Same(t, "lines with "+text, p.fission("fn", "logs", "--name", "talk", "--grep", text), strings.ReplaceAll(text, "\r", `\r`)+"\n")
	}
	for _, text := range append(hostile, "\n", uid+"\n", first+"'\n--") {
		testkit.Same(t, "series of the function "+text, len(p.seriesOf(oldest, map[string]any{"funcuid": text, "time": 0})), 0)
		testkit.Same(t, "series of the pod "+text, len(p.seriesOf(ofOnePod, map[string]any{"funcuid": uid, "pod": text, "time": 0})), 0)
		for _, filter := range []string{"instance", "requestId"} {
			if r := p.callAPI(http.MethodGet, "/v2/functions/talk/logs", url.Values{filter: {text}}); !strings.Contains(r.body, `"lines":[]`) {
				t.Errorf("%s=%q: %+v", filter, text, r)
			}
		}
	}
	values := map[string]any{"funcuid": uid, "time": 0}
	p.askProxy("influxdb", oldest+`; drop measurement "log"`, values).wantError(t, http.StatusBadRequest, "does not take this query")
	p.askProxy("loki", oldest, values).wantError(t, http.StatusBadRequest, `"loki"`)
	readReply(newClient().Post(p.APIServer+"/proxy/influxdb", "", nil)).wantError(t, http.StatusUnauthorized, "token")
	testkit.Same(t, "the log at the end", p.callAPI(http.MethodPost, "/proxy/logs/talk", nil).body, fmt.Sprintln(strings.Join(all, "\n")))
}

func TestTheLogProxyAnswersFromSQLite(t *testing.T) {
	t.Parallel()
	testLogProxy(t, start(t))
}

func TestTheLogProxyAnswersFromInfluxDB(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "node")
	db := influxtest.Start(t)
	p := startBundleWith(t, func(cmd *exec.Cmd) { cmd.Env = append(cmd.Env, db.Env()...) }, newDataDir(t))
	p.createEnvironment()
	testLogProxy(t, p)
}
