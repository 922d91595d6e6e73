package logs

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/server"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
)

// explained is what a failure shows of a log whose lines come from a function of the request id.
func explained(t *testing.T, lines func(requestID string) []wire.LogLine) string {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(wire.LogPage{Lines: last(lines(r.URL.Query().Get("requestId")), maxShown)})
	}))
	defer api.Close()
	platform, err := rest.New(api.URL, "")
	testkit.Must(t, err)
	call := &command.Call{Flags: &cli.Command{}, Server: &server.Server{Platform: platform}}
	return Failure{RequestID: "id", Began: time.Now(), Patience: time.Minute}.Explain(t.Context(), call)
}

// numbered makes lines that were printed a second apart.
func numbered(requestID string, from, to int) (lines []wire.LogLine) {
	for i := from; i <= to; i++ {
		lines = append(lines, wire.LogLine{Time: time.Unix(int64(i), 0), RequestID: requestID, Message: fmt.Sprint("line ", i)})
	}
	return lines
}

func TestAFailureWaitsForTheEndOfALongLog(t *testing.T) {
	t.Parallel()
	var asked atomic.Int32
	text := explained(t, func(requestID string) []wire.LogLine {
		if requestID != "" && asked.Add(1) == 1 {
			return numbered("id", 1, 300)
		}
		return numbered("id", 1, 301)
	})
	if !strings.HasSuffix(text, "line 301\n") {
		t.Errorf("it shows:\n%s", text)
	}
}

func TestLinesOfNoCallDoNotCrowdOutAFailuresOwn(t *testing.T) {
	t.Parallel()
	for _, own := range []int{2, 300} {
		text := explained(t, func(requestID string) []wire.LogLine {
			if requestID != "" {
				return numbered("id", 1, own)
			}
			return numbered("", 1001, 1300)
		})
		if !strings.Contains(text, fmt.Sprintf("line %d\n", own)) || !strings.HasSuffix(text, "line 1300\n") || strings.Count(text, "  line ") != maxShown {
			t.Errorf("with %d lines of its own, it shows:\n%s", own, text)
		}
	}
}
