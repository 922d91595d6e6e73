package types

import "testing"

func TestATriggerCannotFeedItself(t *testing.T) {
	for _, c := range []struct {
		topic, stream, response string
		valid                   bool
	}{
		{"a.b", "", "a.b", false},
		{"a.b", "", "a.B", true},
		{"a.*", "", "b", false},
		{"a.*", "S", "a.b", false},
		{"a.*", "S", "a.b.c", true},
		{"a.>", "S", "a.b.c", false},
		{"a.>", "S", "a", true},
		{">", "S", "a", false},
		{"a", "S", "b.*", false},
	} {
		trigger := MessageQueueTrigger{Spec: MessageQueueTriggerSpec{
			FunctionReference: FunctionReference{Name: "f"}, Topic: c.topic, ResponseTopic: c.response, Metadata: map[string]string{"stream": c.stream},
		}}
		trigger.Name, trigger.Namespace = "t", "default"
		if faults := trigger.Validate(); (len(faults) == 0) != c.valid {
			t.Errorf("%+v: the faults are %v", c, faults)
		}
	}
}
