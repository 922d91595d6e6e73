//go:build cluster

package main

import "testing"

// This seed draws the shortest outages. It pauses a router, and kills the storage role.
func TestAClusterSurvivesAShortSoak(t *testing.T) { briefly(t, 24, layout{"cluster", startCluster}) }
