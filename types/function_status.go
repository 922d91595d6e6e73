package types

// ConditionUpToDate says whether the stored spec is the one that serves. It is unknown while an update
// is on its way, and false if that has failed. A function that has never had anything to run lacks it.
const ConditionUpToDate = "UpToDate"

// ReasonLoading means that an update is being loaded, and takes calls once it has.
const ReasonLoading = "Loading"

// Reasons for which a function's secrets, config maps and variables keep it from being ready.
const (
	// ReasonSecretNotFound means that a secret that the function needs does not exist.
	ReasonSecretNotFound = "SecretNotFound"
	// ReasonConfigMapNotFound means that a config map that the function needs does not exist.
	ReasonConfigMapNotFound = "ConfigMapNotFound"
	// ReasonKeyNotFound means that a secret or a config map lacks the key that a variable is taken from.
	ReasonKeyNotFound = "KeyNotFound"
	// ReasonInvalidVariable means that a value is one that a process cannot have as a variable.
	ReasonInvalidVariable = "InvalidVariable"
)
