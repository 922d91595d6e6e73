package storage

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/types"
)

// references returns all that refers to each archive, by its ID, or else fails. It reads the store
// itself, since a cache cannot tell that it is behind.
func (s *Storage) references(ctx context.Context) (map[string][]string, error) {
	namespaces := s.config.Namespaces // One by one: a list of several passes over one that is forbidden.
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	users := map[string][]string{}
	for _, namespace := range namespaces {
		packages, err := s.config.Client.Packages(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, fmt.Errorf("cannot tell which archives are in use: %w", err)
		}
		for _, pkg := range packages.Items {
			for _, id := range archivesOf(&pkg.Spec) {
				users[id] = append(users[id], "package "+pkg.Namespace+"/"+pkg.Name)
			}
		}
		versions, err := s.config.Client.FunctionVersions(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, fmt.Errorf("cannot tell which archives are in use: %w", err)
		}
		for _, version := range versions.Items {
			if code := version.Spec.Package; code != nil {
				for _, id := range archivesOf(code) {
					users[id] = append(users[id], "version "+version.Namespace+"/"+version.Name)
				}
			}
		}
	}
	return users, nil
}

// archivesOf returns every ID that a package names, be the package valid or not.
func archivesOf(code *types.PackageSpec) (ids []string) {
	for _, archive := range []types.Archive{code.Source, code.Deployment} {
		stored, _ := depot.IDIn(archive.URL)
		for _, id := range []string{stored, strings.ToLower(archive.Checksum.Sum)} {
			if archive.URL != "" && id != "" && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}
