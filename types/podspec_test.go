package types

import "testing"

func TestValidatePodSpec(t *testing.T) {
	const inContainer = "podspec.containers[0]."
	container := func(fields string) string { return `"podspec":{"containers":[{"name":"a",` + fields + `}]}` }
	checkRules(t, &Function{}, `"environment":{"name":"node"}, "package":{"packageref":{"name":"p"}}`, []rule{
		{`"podspec":{"nodeSelector":{"disk":"ssd"}, "tolerations":[{"key":"gpu"}], "securityContext":{"runAsUser":1000}}`, ""},
		{`"podspec":{"hostNetwork":false, "automountServiceAccountToken":false, "volumes":[{"name":"v","secret":{"secretName":"s"}}]}`, ""},
		{`"podspec":{"initContainers":[{"name":"proxy","restartPolicy":"Always"}]}`, ""},
		{container(`"securityContext":{"privileged":false, "capabilities":{"add":["NET_BIND_SERVICE"], "drop":["ALL"]}}`), ""},

		{`"podspec":{"hostNetwork":true, "hostPID":true, "hostIPC":true}`, "podspec.hostIPC spec.podspec.hostNetwork spec.podspec.hostPID"},
		{`"podspec":{"serviceAccountName":"admin", "automountServiceAccountToken":true}`,
			"podspec.automountServiceAccountToken spec.podspec.serviceAccountName"},
		{`"podspec":{"nodeName":"control"}`, "podspec.nodeName"},
		{`"podspec":{"terminationGracePeriodSeconds":-1}`, "podspec.terminationGracePeriodSeconds"},
		{`"podspec":{"securityContext":{"sysctls":[{"name":"a"}]}}`, "podspec.securityContext.sysctls"},
		{`"podspec":{"securityContext":{"seccompProfile":{"type":"Unconfined"}}}`, "podspec.securityContext.seccompProfile.type"},
		{`"podspec":{"volumes":[{"name":"v","hostPath":{"path":"/"}}]}`, "podspec.volumes[0].hostPath"},
		{`"podspec":{"volumes":[{"name":"v","projected":{"sources":[{"serviceAccountToken":{"path":"t"}}]}}]}`,
			"podspec.volumes[0].projected.sources[0].serviceAccountToken"},
		{`"podspec":{"initContainers":[{"name":"a","securityContext":{"privileged":true}}]}`, "podspec.initContainers[0].securityContext.privileged"},
		{container(`"securityContext":{"allowPrivilegeEscalation":true}`), inContainer + "securityContext.allowPrivilegeEscalation"},
		{container(`"securityContext":{"capabilities":{"add":["SYS_ADMIN"]}}`), inContainer + "securityContext.capabilities.add[0]"},
		{container(`"ports":[{"containerPort":80,"hostPort":80}]`), inContainer + "ports[0].hostPort"},
		{container(`"restartPolicy":"Always"`), inContainer + "restartPolicy"},
	})
	checkRules(t, &Environment{}, `"version":3, "runtime":{"image":"node"}`, []rule{
		{`"runtime":{"podspec":{"hostPID":true}}`, "runtime.podspec.hostPID"},
		{`"runtime":{"container":{"securityContext":{"privileged":true}}}`, "runtime.container.securityContext.privileged"},
		{`"builder":{"podspec":{"hostPID":true}}`, "builder.podspec.hostPID"},
	})
}
