package types

// Types of condition that are present, and false, while a resource on one machine is ready, but works
// less well than on a cluster.
const (
	// ConditionFlaskAvailable is of a Python environment whose functions cannot import Flask.
	ConditionFlaskAvailable = "FlaskAvailable"
	// ConditionPathsMounted is of a function whose secrets and config maps are not at /secrets and /configs.
	ConditionPathsMounted = "PathsMounted"
)

// The reasons that they give.
const (
	// ReasonInstalling means that the platform is installing what is missing.
	ReasonInstalling = "Installing"
	// ReasonInstallFailed means that it could not.
	ReasonInstallFailed = "InstallFailed"
	// ReasonNoSandbox means that functions have no root directory of their own.
	ReasonNoSandbox = "NoSandbox"
)
