package kube

import (
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
)

// The label on all that the platform creates in a cluster.
const (
	ManagedByLabel = "app.kubernetes.io/managed-by"
	ManagedBy      = "fission-bundle"
)

// CredentialsSecret is the Secret, in the platform's namespace, that holds its tokens.
const CredentialsSecret = "fission-credentials"

// InstancesConfigMap owns the pods of its namespace, so deleting it would delete them.
const InstancesConfigMap = "fission-instances"

// Pods returns the pods of a namespace, or for the empty one, of all.
func (c *Cluster) Pods(namespace string) Collection[corev1.Pod, corev1.PodList] {
	return collection[corev1.Pod, corev1.PodList](c, corev1.SchemeGroupVersion, "pods", namespace)
}

// ConfigMaps returns the config maps of a namespace.
func (c *Cluster) ConfigMaps(namespace string) Collection[corev1.ConfigMap, corev1.ConfigMapList] {
	return collection[corev1.ConfigMap, corev1.ConfigMapList](c, corev1.SchemeGroupVersion, "configmaps", namespace)
}

// Secrets returns the secrets of a namespace.
func (c *Cluster) Secrets(namespace string) Collection[corev1.Secret, corev1.SecretList] {
	return collection[corev1.Secret, corev1.SecretList](c, corev1.SchemeGroupVersion, "secrets", namespace)
}

// Leases returns the coordination leases of a namespace.
func (c *Cluster) Leases(namespace string) Collection[coordinationv1.Lease, coordinationv1.LeaseList] {
	return collection[coordinationv1.Lease, coordinationv1.LeaseList](c, coordinationv1.SchemeGroupVersion, "leases", namespace)
}

// Ingresses returns the ingresses of a namespace.
func (c *Cluster) Ingresses(namespace string) Collection[networkingv1.Ingress, networkingv1.IngressList] {
	return collection[networkingv1.Ingress, networkingv1.IngressList](c, networkingv1.SchemeGroupVersion, "ingresses", namespace)
}
