package main

import (
	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/bundle"
)

func storageFlags() []cli.Flag { return nil }

func archivesFrom(*cli.Command, func(string) string) (bundle.Archives, error) {
	return bundle.Archives{}, nil
}
