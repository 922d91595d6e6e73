package bundle

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"example.com/fission-bundle/internal/backup"
	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/logs"
	"example.com/fission-bundle/internal/logs/logdb"
	"example.com/fission-bundle/internal/logs/logdb/influx"
	"example.com/fission-bundle/internal/logs/logdb/sqlite"
	"example.com/fission-bundle/internal/remote"
)

// Logs are the storage role's settings for what functions print.
type Logs struct {
	// Retention is how long a line is kept: a week by default.
	Retention time.Duration
	// MaxSize is the most bytes that all lines take: 1 GiB by default.
	MaxSize int64
	// InfluxDB, unless it is nil, keeps the lines. Otherwise SQLite does, in the data directory.
	InfluxDB *InfluxDB
}

// InfluxDB is a server of version 1.x.
type InfluxDB struct {
	// URL may end in /query.
	URL string
	// Username and Password are empty for a server without authentication.
	Username, Password string
	// CAFile has the authorities of its certificate. The system's are used if it is empty.
	CAFile string
}

func (l Logs) check() error {
	switch {
	case l.Retention != 0 && l.Retention < time.Second:
		return errors.New("--log-retention must be at least 1s")
	case l.MaxSize != 0 && l.MaxSize < 1<<20:
		return errors.New("--log-max-size must be at least 1Mi")
	case l.InfluxDB != nil && l.InfluxDB.Username == "" && l.InfluxDB.Password != "":
		return errors.New("INFLUXDB_PASSWORD is set without INFLUXDB_USERNAME; set both, or neither")
	}
	return nil
}

// wireLogs sets b.logs, unless no storage role is known.
func (b *bundle) wireLogs(context.Context) error {
	if !b.runs(Storage) {
		if b.Logs.Retention != 0 || b.Logs.MaxSize != 0 {
			return errors.New("--log-retention and --log-max-size are for the storage role; add --storage, or give them to the process that has it")
		}
		if b.Logs.InfluxDB != nil { // It is no error, since all roles may share one environment.
			b.Log.Warn("only the storage role uses InfluxDB; give --influxdb-url or INFLUXDB_URL to the process that has it")
		}
		listener, err := b.clientOf("--storage-url", b.StorageURL)
		if listener != nil {
			b.logs = logs.NewClient(remote.BehindService(listener))
		}
		return err
	}
	if err := b.Logs.check(); err != nil {
		return err
	}
	limits := logdb.Limits{Age: cmp.Or(b.Logs.Retention, 7*24*time.Hour), Size: cmp.Or(b.Logs.MaxSize, 1<<30)}
	db, err := b.logDatabase(limits)
	if err != nil {
		return err
	}
	unlock, err := b.dir.LockLogs()
	if err != nil {
		return err
	}
	b.atExit(unlock)
	store := logs.NewStore(logs.Config{DB: db, Limits: limits, Stopping: b.stopping, Metrics: b.metrics, Log: b.Log})
	logs.Mount(b.internal, store, b.Log)
	b.offerToBackup(backup.LogsPath, b.logsForBackup(db))
	b.addInstant("log store", func(ctx context.Context) error {
		defer unlock() // A successor may start while slow transfers are still given time.
		return store.Run(ctx)
	})
	b.logs = store
	return nil
}

func (b *bundle) logDatabase(limits logdb.Limits) (logdb.DB, error) {
	if server := b.Logs.InfluxDB; server != nil {
		if limits.Size < influx.LeastSize {
			b.Log.Warn("with so low a --log-max-size, a flood can make InfluxDB's write-ahead log grow without end", "advised", depot.FormatSize(influx.LeastSize))
		}
		return influx.New(influx.Config(*server), limits)
	}
	name := "logs.db"
	if b.cluster != nil { // A cluster's functions may have the names of the directory's own.
		name = "kubernetes.db"
	}
	return sqlite.New(filepath.Join(b.dir.Logs(), name), limits, b.Log), nil
}
