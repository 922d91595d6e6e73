package bundle

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"path"

	"github.com/go-chi/chi/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/backup"
	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/depot/shelf"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/logs/logdb"
	logsqlite "example.com/fission-bundle/internal/logs/logdb/sqlite"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/store/sqlite"
)

// mountBackup adds the apiserver's route. A backup has the administrator's token, so no other opens it.
func (b *bundle) mountBackup(api chi.Router, log *slog.Logger) {
	api.With(httpapi.RequireToken(log, b.adminToken)).Get(backup.Path, httpapi.Handle(log, b.backupHandler()))
}

func (b *bundle) backupHandler() httpapi.Func {
	if b.cluster != nil {
		return func(http.ResponseWriter, *http.Request) error {
			return store.Errorf(http.StatusNotImplemented, metav1.StatusReasonMethodNotAllowed,
				"on Kubernetes the cluster has the resources, so back up with its tools: snapshot etcd, and then the storage role's volume; "+
					"or save functions and triggers alone with: fission spec export -A --secrets DIR; docs/data.md has more")
		}
	}
	platform := &backup.Platform{
		Storage: b.archives.Listener, Shelf: path.Join(datadir.Dir("").Archives(), shelf.Folder),
		Resources: backup.NewPart(b.dir, "resources", func(ctx context.Context, to datadir.Dir) error {
			return errors.Join(b.dir.CopyIdentity(to), sqlite.Copy(ctx, b.dir.Database(), to.Database()))
		}),
	}
	if b.TokenFile != "" {
		platform.Omitted = append(platform.Omitted, "the roles' token, which --token-file has")
	}
	if b.AdminTokenFile != "" {
		platform.Omitted = append(platform.Omitted, "the administrator's token, which --admin-token-file has")
	}
	return platform.Serve
}

// offerToBackup lets the apiserver have one of the storage role's parts.
func (b *bundle) offerToBackup(route string, handler httpapi.Func) {
	if b.cluster == nil && b.runs(Storage) {
		b.internal.Get(route, httpapi.Handle(b.Log, handler))
	}
}

// keptElsewhere says which of the storage role's parts are absent.
func (b *bundle) keptElsewhere() (notes []string) {
	if b.Logs.InfluxDB != nil {
		notes = append(notes, "functions' logs, which InfluxDB has")
	}
	if b.Queues.NATS != nil {
		notes = append(notes, "topics, queued calls, dead letters and the positions of watches, which your NATS server has")
	}
	return notes
}

func (b *bundle) logsForBackup(db logdb.DB) httpapi.Func {
	file, local := db.(*logsqlite.DB)
	if !local {
		return backup.Absent
	}
	return backup.NewPart(b.dir, "logs", func(ctx context.Context, to datadir.Dir) error { return file.CopyTo(ctx, to.Logs()) }).Serve
}
