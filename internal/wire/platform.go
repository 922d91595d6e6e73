package wire

import "time"

// ServerInfo describes a running platform. It is the reply to GET / on the apiserver.
type ServerInfo struct {
	Message string `json:"message"`
	Version string `json:"version"`
	// RouterURL is where functions are served, if the apiserver knows.
	RouterURL string `json:"routerUrl,omitempty"`
}

// Check is the health of one part of the platform.
type Check struct {
	Name    string `json:"name"`
	Healthy bool   `json:"healthy"`
	Detail  string `json:"detail,omitempty"`
}

// Instance is one running copy of a runtime: a process or a pod.
type Instance struct {
	Name        string `json:"name"`
	Namespace   string `json:"namespace"`
	Environment string `json:"environment"`
	// Function and Revision are empty while the instance waits in the pool.
	Function string `json:"function,omitempty"`
	Revision string `json:"revision,omitempty"`
	// Version is what it runs. It is empty while an update loads, and for the instances that one has replaced.
	Version string        `json:"version,omitempty"`
	State   InstanceState `json:"state"`
	// PID is set for a process, and Address for a pod.
	PID     int       `json:"pid,omitempty"`
	Address string    `json:"address,omitempty"`
	Started time.Time `json:"started"`
}

// InstanceState is a stage in the life of an instance.
type InstanceState string

// The stages of an instance, in order.
const (
	InstanceWarm     InstanceState = "warm"
	InstanceLoading  InstanceState = "loading"
	InstanceReady    InstanceState = "ready"
	InstanceDraining InstanceState = "draining"
)
