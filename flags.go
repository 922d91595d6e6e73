package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/bundle"
	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/sidecar"
)

func positive(n int) error {
	if n < 1 {
		return errors.New("must be at least 1")
	}
	return nil
}

func flags(getenv func(string) string) []cli.Flag {
	const (
		roles     = "Roles (none means all)"
		listeners = "Listeners (port 0 picks a free one)"
		apart     = "Roles in other processes"
		functions = "Functions"
		cluster   = "Kubernetes"
	)
	all := []cli.Flag{
		&cli.BoolFlag{Category: roles, Name: "apiserver", Usage: "serve the REST API"},
		&cli.BoolFlag{Category: roles, Name: "router", Usage: "serve functions over HTTP"},
		&cli.BoolFlag{Category: roles, Name: "poolmgr", Usage: "run the instances of functions"},
		&cli.BoolFlag{Category: roles, Name: "buildermgr", Usage: "build source packages"},
		&cli.BoolFlag{Category: roles, Name: "storage", Usage: "keep the archives of packages, and run the message broker"},
		&cli.BoolFlag{Category: roles, Name: "timer", Usage: "call functions on their schedules"},
		&cli.BoolFlag{Category: roles, Name: "mqt", Usage: "call functions for messages, and make the asynchronous calls"},
		&cli.BoolFlag{Category: roles, Name: "kubewatcher", Usage: "call functions when objects change"},

		&cli.StringFlag{Name: "data-dir", Usage: "keep everything in `DIR`",
			Value: string(datadir.Default(getenv)), Sources: cli.EnvVars("FISSION_DATA_DIR")},
		&cli.DurationFlag{Name: "shutdown-timeout", Usage: "how long requests in flight get to finish", DefaultText: "30s"},
		&cli.DurationFlag{Name: "shutdown-delay", Usage: "how long to serve on after SIGTERM, while load balancers learn of it", DefaultText: "0s"},
		&cli.StringFlag{Name: "admin-token-file", Usage: "`FILE` with the users' credential", DefaultText: "admin-token in the data directory"},

		&cli.StringFlag{Category: listeners, Name: "apiserver-addr", Usage: "`HOST:PORT` of the REST API", DefaultText: "127.0.0.1:8880"},
		&cli.StringFlag{Category: listeners, Name: "router-addr", Usage: "`HOST:PORT` of functions' routes", DefaultText: "127.0.0.1:8888"},
		&cli.StringFlag{Category: listeners, Name: "internal-addr", Usage: "`HOST:PORT` for probes and for other roles", DefaultText: "127.0.0.1:0"},
		&cli.StringSliceFlag{Category: listeners, Name: "trusted-proxies", Usage: "believe the X-Forwarded-* headers from these `ADDRESSES` or CIDR ranges"},

		&cli.StringFlag{Category: apart, Name: "apiserver-url", Usage: "`URL` of the apiserver"},
		&cli.StringFlag{Category: apart, Name: "poolmgr-url", Usage: "`URL` of the pool manager's internal listener"},
		&cli.StringFlag{Category: apart, Name: "router-url", Usage: "`URL` of a router's internal listener"},
		&cli.StringFlag{Category: apart, Name: "storage-url", Usage: "`URL` of the storage role's internal listener"},
		&cli.StringFlag{Category: apart, Name: "function-api-url", Usage: "`URL` at which functions reach a router's internal listener", DefaultText: "as the pool manager does"},
		&cli.StringFlag{Category: apart, Name: "token-file", Usage: "`FILE` with the roles' credential: role-token in the apiserver's data directory"},

		&cli.StringFlag{Category: functions, Name: "node", Usage: "`PATH` of the Node.js interpreter", DefaultText: "node"},
		&cli.StringFlag{Category: functions, Name: "python", Usage: "`PATH` of the Python interpreter", DefaultText: "python3"},
		&cli.StringFlag{Category: functions, Name: "go", Usage: "`PATH` of the go command, for builds", DefaultText: "go"},
		&cli.StringFlag{Category: functions, Name: "sandbox", Usage: "`MODE` of the sandbox: auto, required or off", DefaultText: "auto"},
		&cli.DurationFlag{Category: functions, Name: "build-timeout", Usage: "how long a build may take", DefaultText: "15m"},
		&cli.IntFlag{Category: functions, Name: "max-builds", Usage: "most builds at once", DefaultText: "2; on Kubernetes, 8", Validator: positive},
		&cli.IntFlag{Category: functions, Name: "max-instances", Usage: "most instances at once, warm ones included",
			DefaultText: "one for each 64 MiB of memory, from 8 to 512; on Kubernetes, 1000", Validator: positive},
		&cli.IntFlag{Category: functions, Name: "queue-depth", Usage: "most requests that wait for one function", DefaultText: "1024", Validator: positive},

		&cli.BoolFlag{Category: cluster, Name: "in-cluster", Usage: "use the cluster that this pod is in"},
		&cli.StringFlag{Category: cluster, Name: "kubeconfig", Usage: "use the cluster of the current context in `FILE`"},
		&cli.StringSliceFlag{Category: cluster, Name: "namespaces", Usage: "serve only these `NAMESPACES`", DefaultText: "all"},
		&cli.StringFlag{Category: cluster, Name: "router-service", Usage: "`NAME` of the Service that Ingresses point at"},
		&cli.StringFlag{Category: cluster, Name: "image-registry", Usage: "`PREFIX` of the built-in runtimes' images"},
		&cli.StringFlag{Category: cluster, Name: "image-tag", Usage: "`TAG` of those images", DefaultText: "dev"},
		&cli.StringFlag{Category: cluster, Name: "image-pull-policy", Usage: "`POLICY` for those images", DefaultText: "IfNotPresent"},
		&cli.StringSliceFlag{Category: cluster, Name: "image-pull-secrets", Usage: "`NAMES` of pull secrets for every function's pod"},

		&cli.BoolFlag{Hidden: true, Name: string(bundle.Fetcher)},
		&cli.StringFlag{Hidden: true, Name: sidecar.SettingsFlag},
	}
	return slices.Concat(all, accessFlags(), limitFlags(), storageFlags(), queueFlags(), logFlags(), loggerFlags(), telemetryFlags())
}

func configFrom(command *cli.Command, getenv func(string) string, log *slog.Logger) (bundle.Config, error) {
	config := bundle.Config{
		DataDir:         command.String("data-dir"),
		APIServerAddr:   command.String("apiserver-addr"),
		RouterAddr:      command.String("router-addr"),
		InternalAddr:    command.String("internal-addr"),
		APIServerURL:    command.String("apiserver-url"),
		PoolManagerURL:  command.String("poolmgr-url"),
		RouterURL:       command.String("router-url"),
		StorageURL:      command.String("storage-url"),
		FunctionAPIURL:  command.String("function-api-url"),
		TokenFile:       command.String("token-file"),
		AdminTokenFile:  command.String("admin-token-file"),
		FetcherSettings: command.String(sidecar.SettingsFlag),
		ShutdownDelay:   command.Duration("shutdown-delay"),
		Node:            command.String("node"),
		Python:          command.String("python"),
		Go:              command.String("go"),
		Sandbox:         command.String("sandbox"),
		BuildTimeout:    command.Duration("build-timeout"),
		MaxBuilds:       command.Int("max-builds"),
		MaxInstances:    command.Int("max-instances"),
		QueueDepth:      command.Int("queue-depth"),
		ShutdownTimeout: command.Duration("shutdown-timeout"),
		Access:          accessFrom(command),
		Log:             log,
	}
	if command.Args().Present() {
		return config, fmt.Errorf("unexpected argument %q; functions are managed with the fission command, and roles are flags", command.Args().First())
	}
	var err error
	if config.Limits, err = limitsFrom(command); err != nil {
		return config, err
	}
	if config.Archives, err = archivesFrom(command, getenv); err != nil {
		return config, err
	}
	if config.Queues, err = queuesFrom(command); err != nil {
		return config, err
	}
	if config.Logs, err = logsFrom(command, getenv); err != nil {
		return config, err
	}
	if config.NodeLogs, err = nodeLogsFrom(command); err != nil {
		return config, err
	}
	if config.Kubernetes, err = kubernetesFrom(command, getenv); err != nil {
		return config, err
	}
	for _, role := range []bundle.Role{
		bundle.APIServer, bundle.Router, bundle.PoolManager, bundle.BuilderManager, bundle.Storage,
		bundle.Timer, bundle.MessageQueueTriggers, bundle.KubeWatcher, bundle.Fetcher, bundle.Logger,
	} {
		if command.Bool(string(role)) {
			config.Roles = append(config.Roles, role)
		}
	}
	for _, text := range command.StringSlice("trusted-proxies") {
		proxies, err := parseRange(text)
		if err != nil {
			return config, fmt.Errorf("--trusted-proxies: %q is not an address or a range, such as 10.0.0.7 or 10.0.0.0/8", text)
		}
		config.TrustedProxies = append(config.TrustedProxies, proxies)
	}
	return config, nil
}

// kubernetesFrom returns nil if the flags choose no cluster.
func kubernetesFrom(command *cli.Command, getenv func(string) string) (*bundle.Kubernetes, error) {
	refuse := func(why string, flags ...string) error {
		if i := slices.IndexFunc(flags, command.IsSet); i >= 0 {
			return fmt.Errorf("--%s %s", flags[i], why)
		}
		return nil
	}
	switch file := command.String("kubeconfig"); {
	case command.IsSet("kubeconfig") && file == "":
		return nil, errors.New("--kubeconfig needs the name of a file")
	case file != "" && command.Bool("in-cluster"):
		return nil, errors.New("--kubeconfig and --in-cluster each choose a cluster; give one")
	case file == "" && !command.Bool("in-cluster"):
		return nil, refuse("is for Kubernetes; add --kubeconfig or --in-cluster",
			"namespaces", "router-service", "image-registry", "image-tag", "image-pull-policy", "image-pull-secrets")
	}
	return &bundle.Kubernetes{
		Kubeconfig:             command.String("kubeconfig"),
		Namespaces:             slices.Compact(slices.Sorted(slices.Values(command.StringSlice("namespaces")))),
		RouterService:          command.String("router-service"),
		ImageRegistry:          command.String("image-registry"),
		ImageTag:               command.String("image-tag"),
		ImagePullPolicy:        command.String("image-pull-policy"),
		ImagePullSecrets:       command.StringSlice("image-pull-secrets"),
		FetcherImage:           getenv("FETCHER_IMAGE"),
		FetcherImagePullPolicy: getenv("FETCHER_IMAGE_PULL_POLICY"),
	}, refuse("has no effect on Kubernetes, where code runs in pods; leave it out", "node", "python", "go", "sandbox")
}

func parseRange(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Prefix(address.BitLen())
	}
	return netip.ParsePrefix(text)
}
