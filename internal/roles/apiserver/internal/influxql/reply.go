package influxql

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"time"

	"example.com/fission-bundle/internal/wire"
)

// Clients read the columns by position, and each as a string.
const columns = `["time","_seq","container","funcname","funcuid","log","namespace","pod","stream"]`

// Reply writes lines as they come, so that a long log takes no memory. It writes nothing before the first.
type Reply struct {
	out   *bufio.Writer
	byPod bool
	pod   string
	rows  int
}

// NewReply returns the reply to a query. If that is by pod, each pod's lines must come together.
func NewReply(out io.Writer, query Query) *Reply {
	return &Reply{out: bufio.NewWriter(out), byPod: query.ByPod}
}

// Rows is the number of lines so far.
func (r *Reply) Rows() int { return r.rows }

// Add adds a line. It fails if the client has left.
func (r *Reply) Add(line wire.LogLine) error {
	before := ","
	if r.rows == 0 {
		before = `{"results":[{"statement_id":0,"series":[` + r.beginSeries(line.Instance)
	} else if r.byPod && line.Instance != r.pod {
		before = "]}," + r.beginSeries(line.Instance)
	}
	r.rows++
	_, err := fmt.Fprint(r.out, before, encode([]string{
		line.Time.UTC().Format(time.RFC3339Nano), strconv.Itoa(r.rows), line.Container, line.Function, string(line.FunctionUID),
		line.Message, line.Namespace, line.Instance, string(line.Stream),
	}))
	return err
}

func (r *Reply) beginSeries(pod string) string {
	tags := ""
	if r.pod = pod; r.byPod {
		tags = `"tags":{"pod":` + encode(pod) + "},"
	}
	return `{"name":"log",` + tags + `"columns":` + columns + `,"values":[`
}

// End completes the reply. With no lines it has no series, like InfluxDB's.
func (r *Reply) End() error {
	if r.rows == 0 {
		fmt.Fprintln(r.out, `{"results":[{"statement_id":0}]}`)
	} else {
		fmt.Fprintln(r.out, "]}]}]}")
	}
	return r.out.Flush()
}

func encode[T string | []string](value T) string {
	text, _ := json.Marshal(value) // Strings always encode.
	return string(text)
}
