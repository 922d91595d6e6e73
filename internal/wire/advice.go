package wire

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// LogsCommand is the command that shows a function's log, for an error to point to.
func LogsCommand(namespace, function string) string {
	command := "fission fn logs --name " + function
	if namespace != metav1.NamespaceDefault {
		command += " --namespace " + namespace
	}
	return command
}
