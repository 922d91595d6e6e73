package connection

import (
	"slices"
	"strings"

	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/roles/triggers/mqt/internal/source"
)

// topic is a field of a trigger that names a subject.
type topic struct{ field, subject string }

// outputs are the topics that a subscription publishes to.
func outputs(request source.Request) []topic {
	spec := &request.Trigger.Spec
	return slices.DeleteFunc([]topic{{"respTopic", spec.ResponseTopic}, {"errorTopic", spec.ErrorTopic}},
		func(t topic) bool { return t.subject == "" || request.Leaving })
}

// CheckSubjects refuses topics that are not NATS subjects, or that NATS or the platform keeps for
// itself. With wildcards, the one that is consumed may have them.
func CheckSubjects(request source.Request, wildcards bool) error {
	for _, output := range outputs(request) {
		if err := output.check(false); err != nil {
			return err
		}
	}
	return topic{"topic", request.Trigger.Spec.Topic}.check(wildcards)
}

func (t topic) check(wildcards bool) error {
	words := strings.Split(t.subject, ".")
	for i, word := range words {
		// One in first place would match the subjects that are reserved.
		wildcard := wildcards && i > 0 && (word == "*" || word == ">" && i == len(words)-1)
		switch {
		case word == "" || strings.ContainsAny(word, " \t\r\n"):
			return Invalidf("%s %q is not a NATS subject; write words with one dot between them", t.field, t.subject)
		case wildcard || !strings.ContainsAny(word, "*>"):
		case wildcards:
			return Invalidf("%s %q has a misplaced wildcard; * may stand for any word but the first, and > for the last ones", t.field, t.subject)
		default:
			return Invalidf("%s %q cannot have a wildcard; name one subject", t.field, t.subject)
		}
	}
	if strings.HasPrefix(t.subject, broker.SubjectPrefix) || strings.ContainsAny(t.subject[:1], "$_") {
		return Invalidf("%s %q is reserved; use a subject that does not begin with %q, \"$\" or \"_\"", t.field, t.subject, broker.SubjectPrefix)
	}
	return nil
}

// IsWord reports whether a name can stand between two dots of a subject, and name a directory.
func IsWord(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`.*>/\`, r) })
}

// overlap reports whether some subject fits both, which may have wildcards.
func overlap(a, b string) bool {
	first, second := strings.Split(a, "."), strings.Split(b, ".")
	for i := range min(len(first), len(second)) {
		switch x, y := first[i], second[i]; {
		case x == ">" || y == ">":
			return true
		case x != y && x != "*" && y != "*":
			return false
		}
	}
	return len(first) == len(second)
}
