//go:build cluster

package main

import "testing"

func TestAClusterSurvivesAShortSoak(t *testing.T) { briefly(t, layout{"cluster", startCluster}) }
