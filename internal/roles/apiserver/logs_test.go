package apiserver

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/internal/wire"
)

// onePage is a log store that has the same lines for any query.
type onePage struct {
	logStore
	lines []wire.LogLine
}

func (p onePage) Read(context.Context, wire.LogQuery) (wire.LogPage, error) {
	return wire.LogPage{Lines: p.lines}, nil
}

func TestFollowedLinesThatArriveTogetherComeInTheOrderOfTime(t *testing.T) {
	line := func(second int64, instance string, stream wire.LogStream) wire.LogLine {
		return wire.LogLine{Time: time.Unix(second, 0).UTC(), Instance: instance, Stream: stream}
	}
	note, first, second, third := line(9, "", wire.PlatformStream), line(1, "a", wire.Stdout), line(2, "a", wire.Stderr), line(3, "a", wire.Stdout)
	a := start(t)
	a.Server = httptest.NewServer(New(Config{
		Client: client.Over(a.store), Tokens: []*tokens.Ring{tokens.Of("admin")}, PoolManager: fakePoolManager{}, Invoke: http.NotFoundHandler(), Log: slog.New(slog.DiscardHandler),
		Logs: onePage{lines: []wire.LogLine{note, first, third, second}},
	}))
	defer a.Close()
	var page wire.LogPage
	testkit.Must(t, json.Unmarshal([]byte(a.call("GET /v2/functions/f/logs?cursor=c", "").is(http.StatusOK).body), &page))
	testkit.Same(t, "the lines", page.Lines, []wire.LogLine{note, first, second, third})
}

func TestASecretIsTakenOutThoughALongLineIsCutWithinIt(t *testing.T) {
	lines := []wire.LogLine{
		{Instance: "a", Message: "one open-", Partial: true}, {Instance: "b", Message: "sesame open-sesame"},
		{Instance: "a", Message: "sesame two op", Partial: true}, {Instance: "a", Message: "en-sesame three open-"}, {Instance: "a", Message: "sesame"},
	}
	conceal(lines, []string{"open-sesame"})
	var texts []string
	for _, line := range lines {
		texts = append(texts, line.Message)
	}
	testkit.Same(t, "the texts", texts, []string{"", "sesame [secret]", "", "one [secret] two [secret] three open-", "sesame"})
}
