package bundle

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/netip"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Role is a part of the platform that can run in a process of its own.
type Role string

// The roles.
const (
	// APIServer serves the REST API. Without Kubernetes, its process owns the data directory's store.
	APIServer Role = "apiserver"
	// Router serves functions over HTTP.
	Router Role = "router"
	// PoolManager runs the instances of functions.
	PoolManager Role = "poolmgr"
	// BuilderManager builds source packages.
	BuilderManager Role = "buildermgr"
	// Storage keeps the archives that are too large for a package to hold, and runs the message broker.
	Storage Role = "storage"
	// Timer calls functions on their schedules.
	Timer Role = "timer"
	// MessageQueueTriggers calls functions for messages, and makes the asynchronous calls.
	MessageQueueTriggers Role = "mqt"
	// KubeWatcher calls functions when objects change.
	KubeWatcher Role = "kubewatcher"
	// Fetcher is the sidecar of a function's pod. It runs alone, and only when named.
	Fetcher Role = "fetcher"
	// Logger follows the container logs of one node. It runs only when named.
	Logger Role = "logger"
)

// Config says which roles to run, and how. Only DataDir has no default.
type Config struct {
	// Roles is all of them if empty.
	Roles []Role
	// DataDir holds all that is stored. It is created if need be.
	DataDir string
	// Kubernetes, if set, has the resources and the instances. With both token files, the data
	// directory is then not used.
	Kubernetes *Kubernetes

	// APIServerAddr, RouterAddr and InternalAddr are what the listeners bind: by default
	// 127.0.0.1:8880, 127.0.0.1:8888 and a free loopback port. Port 0 picks a free one.
	APIServerAddr, RouterAddr, InternalAddr string

	// APIServerURL locates an apiserver in another process. The others locate the internal listeners of
	// processes with those roles.
	APIServerURL, PoolManagerURL, RouterURL, StorageURL string
	// FunctionAPIURL is where functions reach a router's internal listener, to publish and to call
	// each other. It is RouterURL by default, or without Kubernetes, this process's own.
	FunctionAPIURL string
	// TokenFile holds the credential that roles use among themselves. A process with the apiserver
	// needs none: it makes one, as role-token in the data directory.
	//
	// It and AdminTokenFile have one token on each line, of which the first is used and all are accepted.
	// They are read again when they change.
	TokenFile string
	// AdminTokenFile holds the credential of users. Without it, the apiserver makes one, as
	// admin-token in the data directory.
	AdminTokenFile string
	// FetcherSettings is what the pool manager tells a fetcher, in its pod's spec.
	FetcherSettings string

	// Access has the certificates, and the router's login.
	Access Access
	// Limits bounds what callers may send.
	Limits Limits
	// Archives says where and how the storage role keeps them.
	Archives Archives
	// Queues says where topics and asynchronous calls are kept, and bounds them.
	Queues Queues
	// Logs says where the storage role keeps what functions print, and for how long.
	Logs Logs
	// NodeLogs says where the logger finds that.
	NodeLogs NodeLogs

	// Node, Python and Go name those programs, by default node, python3 and go.
	Node, Python, Go string
	// Sandbox is "auto", which is the default, "required" or "off".
	Sandbox string
	// Executable is the path of the fission-bundle program. The sandbox needs it, as do the runtimes
	// that have no interpreter.
	Executable string
	// Environ is the environment in which interpreters are asked where they are. Functions get only
	// its search path and locale, and builds its settings for registries and proxies too.
	Environ []string

	// MaxInstances bounds all instances together. The default is one for each 64 MiB of the
	// machine's memory, from 8 to 512; on Kubernetes, 1000.
	MaxInstances int
	// MaxBuilds bounds the builds that run at once: by default 2, and on Kubernetes 8.
	MaxBuilds int
	// BuildTimeout is how long a build may take: 15 minutes by default.
	BuildTimeout time.Duration
	// QueueDepth is how many requests may wait for each function: 1024 by default.
	QueueDepth int
	// TrustedProxies are the callers whose X-Forwarded-* headers are believed.
	TrustedProxies []netip.Prefix
	// ShutdownTimeout is how long requests in flight get to finish: 30 seconds by default.
	ShutdownTimeout time.Duration
	// ShutdownDelay is how long to go on serving before that, while load balancers learn of the end.
	ShutdownDelay time.Duration

	// Log receives the platform's own messages, and FunctionOutput what functions print. Nil discards.
	Log            *slog.Logger
	FunctionOutput io.Writer
	// TracerProvider receives the spans of calls. Nil turns tracing off.
	TracerProvider trace.TracerProvider
}

func (c *Config) runs(role Role) bool {
	return len(c.Roles) == 0 && role != Fetcher && role != Logger || slices.Contains(c.Roles, role)
}

// ownsDataDir reports whether the process keeps the store or a token there, and announces itself there.
func (c *Config) ownsDataDir() bool {
	return c.runs(APIServer) && (c.Kubernetes == nil || c.TokenFile == "" || c.AdminTokenFile == "")
}

func (c Config) withDefaults() Config {
	c.APIServerAddr = cmp.Or(c.APIServerAddr, "127.0.0.1:8880")
	c.RouterAddr = cmp.Or(c.RouterAddr, "127.0.0.1:8888")
	c.InternalAddr = cmp.Or(c.InternalAddr, "127.0.0.1:0")
	if c.Kubernetes != nil {
		c.MaxInstances, c.MaxBuilds = cmp.Or(c.MaxInstances, 1000), cmp.Or(c.MaxBuilds, 8)
	}
	c.MaxBuilds = cmp.Or(c.MaxBuilds, 2)
	c.BuildTimeout = cmp.Or(c.BuildTimeout, 15*time.Minute)
	c.Sandbox = cmp.Or(c.Sandbox, "auto")
	c.MaxInstances = cmp.Or(c.MaxInstances, int(min(max(machineMemory()>>26, 8), 512)))
	c.QueueDepth = cmp.Or(c.QueueDepth, 1024)
	c.ShutdownTimeout = cmp.Or(c.ShutdownTimeout, 30*time.Second)
	if c.Log == nil {
		c.Log = slog.New(slog.DiscardHandler)
	}
	if c.FunctionOutput == nil {
		c.FunctionOutput = io.Discard
	}
	return c
}

// check lists all that is missing or contradictory, in the terms of the flags.
func (c *Config) check() error {
	var faults []error
	refuse := func(fault bool, format string, args ...any) {
		if fault {
			faults = append(faults, fmt.Errorf(format, args...))
		}
	}
	c.checkAccess(refuse)
	if c.runs(Fetcher) {
		refuse(len(c.Roles) > 1, "--fetcher runs alone, in a function's pod; leave it out")
		return errors.Join(faults...)
	}
	if c.runsOnlyLogger() {
		refuse(c.StorageURL == "", "the logger sends lines to the storage role; give --storage-url")
		refuse(c.TokenFile == "", "the logger needs the roles' credential; give --token-file")
		return errors.Join(faults...)
	}
	refuse(c.NodeLogs.Dir != "" && !c.runs(Logger), "--pod-log-dir is for the logger role; add --logger, or leave it out")
	refuse(c.NodeLogs.Uncollected && (c.Kubernetes == nil || !c.runs(PoolManager) || c.runs(Logger)),
		"--no-logger is for the pool manager of a cluster that has no logger; leave it out")
	for _, role := range c.Roles {
		refuse(!slices.Contains([]Role{APIServer, Router, PoolManager, BuilderManager, Storage, Timer, MessageQueueTriggers, KubeWatcher, Logger}, role), "there is no role %q", role)
	}
	if k := c.Kubernetes; k == nil {
		refuse(!c.runs(APIServer) && c.APIServerURL == "", "these roles read resources from an apiserver; add --apiserver, or give --apiserver-url")
		refuse(c.runs(Router) && !c.runs(PoolManager) && c.PoolManagerURL == "", "the router needs a pool manager; add --poolmgr, or give --poolmgr-url")
	} else {
		refuse(c.APIServerURL != "", "on Kubernetes, roles read resources from the cluster; leave out --apiserver-url")
		for _, name := range k.Namespaces {
			refuse(len(validation.IsDNS1123Label(name)) > 0, "--namespaces: %q cannot be the name of a namespace", name)
		}
		for _, policy := range [][2]string{{"--image-pull-policy", k.ImagePullPolicy}, {"FETCHER_IMAGE_PULL_POLICY", k.FetcherImagePullPolicy}} {
			refuse(!slices.Contains([]string{"", "Always", "IfNotPresent", "Never"}, policy[1]),
				"%s is %q; it must be Always, IfNotPresent or Never", policy[0], policy[1])
		}
	}
	refuse(c.DataDir == "" && (c.ownsDataDir() || c.Kubernetes == nil && (c.runs(PoolManager) || c.runs(BuilderManager))), "there is no home directory to keep data in; give --data-dir")
	refuse(!c.runs(APIServer) && c.TokenFile == "",
		"roles that run apart need a credential; give --token-file, with role-token from the apiserver's data directory")
	for _, other := range []struct {
		role Role
		url  string
	}{{APIServer, c.APIServerURL}, {PoolManager, c.PoolManagerURL}, {Router, c.RouterURL}, {Storage, c.StorageURL}} {
		refuse(other.url != "" && c.runs(other.role), "--%s-url is for a process without that role; name the roles that this one runs", other.role)
	}
	refuse(c.MaxInstances < 0, "--max-instances must be at least 1")
	refuse(c.runs(BuilderManager) && !c.runs(Storage) && c.StorageURL == "", "builds are kept by the storage role; add --storage, or give --storage-url")
	refuse(c.runsTriggers() && !c.runs(Router) && c.RouterURL == "", "triggers call functions through a router; add --router, or give --router-url")
	refuse((c.runs(MessageQueueTriggers) || c.runs(KubeWatcher)) && !c.runs(Storage) && c.StorageURL == "" && c.Queues.NATS == nil,
		"--mqt and --kubewatcher need a message broker; add --storage, or give --storage-url or --nats-url")
	refuse(!slices.Contains([]string{"", "auto", "required", "off"}, c.Sandbox), "--sandbox is %q; it must be auto, required or off", c.Sandbox)
	refuse(c.MaxBuilds < 0, "--max-builds must be at least 1")
	refuse(c.BuildTimeout < 0, "--build-timeout must not be negative")
	refuse(c.QueueDepth < 0, "--queue-depth must be at least 1")
	refuse(c.ShutdownTimeout < 0, "--shutdown-timeout must not be negative")
	refuse(c.ShutdownDelay < 0, "--shutdown-delay must not be negative")
	return errors.Join(faults...)
}
