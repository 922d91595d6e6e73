package apiserver

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/roles/apiserver/internal/influxql"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/wire"
)

const maxLogQuery = 64 << 10

// proxyLogs answers Fission's queries of its log database, from whichever store there is.
func (s *server) proxyLogs(w http.ResponseWriter, r *http.Request) error {
	if dbType := httpapi.PathParam(r, "dbType"); !strings.EqualFold(dbType, "influxdb") {
		return store.BadRequestf("there is no log database of the type %.80q; use /proxy/influxdb, which answers from either store", dbType)
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxLogQuery)
	err := r.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return store.Errorf(http.StatusRequestEntityTooLarge, metav1.StatusReasonRequestEntityTooLarge,
			"the query is larger than %d KiB, a fixed limit; send only db, q and params", maxLogQuery>>10)
	} else if err != nil {
		return store.BadRequestf("the body is malformed: %v", err)
	}
	query, err := influxql.Parse(r.Form)
	if err != nil {
		return store.BadRequestf("%v", err)
	}
	w.Header().Set("Content-Type", "application/json")
	reply := influxql.NewReply(w, query)
	if err := s.answer(r.Context(), query, reply); err != nil && reply.Rows() == 0 {
		return err
	} else if err != nil || reply.End() != nil {
		panic(http.ErrAbortHandler) // Cuts the connection, so that half a log cannot pass for a whole one.
	}
	return nil
}

func (s *server) answer(ctx context.Context, query influxql.Query, reply *influxql.Reply) (err error) {
	if query.Void {
		return nil
	}
	instances := []string{query.Filter.Instance}
	if query.ByPod {
		if instances, err = s.Logs.Instances(ctx, query.Filter); err != nil {
			return err
		}
	}
	for _, instance := range slices.Sorted(slices.Values(instances)) {
		query.Filter.Instance = instance
		err := s.eachLogLine(ctx, wire.LogQuery{LogFilter: query.Filter}, func(line wire.LogLine) bool {
			return reply.Add(line) == nil && reply.Rows() != query.Limit
		})
		if err != nil {
			return err
		}
	}
	return nil
}
