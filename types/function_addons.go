package types

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Streaming bounds long replies. Streams work without it.
type Streaming struct {
	// Protocol is auto, sse, chunked or websocket. The router recognises each by itself.
	Protocol string `json:"protocol,omitempty"`
	// IdleTimeoutSeconds ends a stream that has been silent this long.
	IdleTimeoutSeconds int `json:"idleTimeoutSeconds,omitempty"`
	// MaxDurationSeconds ends a stream this long after it began. Zero means never.
	MaxDurationSeconds int `json:"maxDurationSeconds,omitempty"`
}

// ProvisionedConcurrency keeps instances loaded.
type ProvisionedConcurrency struct {
	Target  int                 `json:"target"`
	Windows []ProvisionedWindow `json:"windows,omitempty"`
}

// ProvisionedWindow is another target for a recurring period.
type ProvisionedWindow struct {
	Name     string `json:"name,omitempty"`
	Start    string `json:"start,omitempty"`
	Duration string `json:"duration,omitempty"`
	Target   int    `json:"target"`
}

// Versioning says how many versions of a function are kept.
type Versioning struct {
	// Mode is auto or manual. Either way, each revision that goes live is published.
	Mode string `json:"mode,omitempty"`
	// Retain is how many of the newest are kept, beside those in use: 10 by default.
	Retain *int `json:"retain,omitempty"`
}

// Invocation governs asynchronous calls.
type Invocation struct {
	Retry RetryPolicy `json:"retry,omitzero"`
	// MaxAge is how long after its acceptance a call may be attempted. Zero, the default, is for ever.
	MaxAge    *metav1.Duration `json:"maxAge,omitempty"`
	OnSuccess *Destination     `json:"onSuccess,omitempty"`
	OnFailure *Destination     `json:"onFailure,omitempty"`
}

// RetryPolicy spaces the attempts at an asynchronous call.
type RetryPolicy struct {
	// MaxAttempts is how many times the function may fail: 3 by default.
	MaxAttempts *int `json:"maxAttempts,omitempty"`
	// BackoffBase is the pause after the first failure, which doubles with each other: 1s by default.
	BackoffBase *metav1.Duration `json:"backoffBase,omitempty"`
	// BackoffCap is the longest pause: 5m by default, or BackoffBase if that is longer.
	BackoffCap *metav1.Duration `json:"backoffCap,omitempty"`
	// Jitter takes up to half off each pause, at random. It is on by default.
	Jitter *bool `json:"jitter,omitempty"`
}

// Destination receives the outcome of an asynchronous call.
type Destination struct {
	Function *FunctionReference `json:"function,omitempty"`
	// Topic is the name of a built-in topic, or an object with "topic" and perhaps "messageQueueType".
	Topic *runtime.RawExtension `json:"topic,omitempty"`
}

// State describes a function's key-value store.
type State struct {
	Keyspace      string           `json:"keyspace,omitempty"`
	DefaultTTL    *metav1.Duration `json:"defaultTTL,omitempty"`
	MaxValueBytes int64            `json:"maxValueBytes,omitempty"`
	MaxKeys       int64            `json:"maxKeys,omitempty"`
	Backend       string           `json:"backend,omitempty"`
	Sticky        *Sticky          `json:"sticky,omitempty"`
}

// Sticky names the part of a request that chooses its instance.
type Sticky struct {
	Source string `json:"source,omitempty"`
	Name   string `json:"name,omitempty"`
}

// Tool describes a function to clients of the Model Context Protocol.
type Tool struct {
	Description string                `json:"description,omitempty"`
	InputSchema *runtime.RawExtension `json:"inputSchema,omitempty"`
	ToolName    string                `json:"toolName,omitempty"`
	Alias       string                `json:"alias,omitempty"`
}
