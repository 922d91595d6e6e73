package types

import "testing"

func TestAWatchNamesOneKindAndNeverSecrets(t *testing.T) {
	for kind, valid := range map[string]bool{
		"Pod": true, "pods.": true, "deployments.apps": true, "sealedsecrets": true, "secrets.vault.example.com": true,
		"secret": false, "SECRETS": false, "Secret.": false, "secrets.v1": false, "secrets.v1.": false, "secret.core": false,
		" secret": false, "ſecret": false, "pods,secrets": false, "pods/../secrets": false, "v1/secrets": false, ".": false,
	} {
		trigger := &KubernetesWatchTrigger{Spec: KubernetesWatchTriggerSpec{Type: kind, FunctionReference: FunctionReference{Name: "a"}}}
		trigger.Name, trigger.Namespace = "a", "default"
		if faults := trigger.Validate(); (len(faults) == 0) != valid {
			t.Errorf("type %q has the faults %v", kind, faults)
		}
	}
}
