package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
	"k8s.io/apimachinery/pkg/api/resource"

	"example.com/fission-bundle/bundle"
)

func storageFlags() []cli.Flag {
	const archives = "Archives (for the storage role)"
	return []cli.Flag{
		&cli.StringFlag{Category: archives, Name: "max-archive-size", Usage: "largest `SIZE` of an upload or a download", DefaultText: "2Gi"},
		&cli.DurationFlag{Category: archives, Name: "archive-grace", Usage: "how long an archive is kept once nothing uses it", DefaultText: "1h"},
		&cli.DurationFlag{Category: archives, Name: "download-timeout", Usage: "how long a download from an outside URL may take", DefaultText: "10m"},
		&cli.StringFlag{Category: archives, Name: "s3-bucket", Usage: "keep them in this `BUCKET`, with $AWS_ACCESS_KEY_ID and $AWS_SECRET_ACCESS_KEY",
			DefaultText: "the data directory"},
		&cli.StringFlag{Category: archives, Name: "s3-endpoint", Usage: "`URL` of the S3 service"},
		&cli.StringFlag{Category: archives, Name: "s3-region", Usage: "`REGION` of the bucket", DefaultText: "the bucket is asked"},
		&cli.StringFlag{Category: archives, Name: "s3-prefix", Usage: "`FOLDER` in the bucket"},
	}
}

func archivesFrom(command *cli.Command, getenv func(string) string) (bundle.Archives, error) {
	archives := bundle.Archives{Grace: command.Duration("archive-grace"), DownloadTimeout: command.Duration("download-timeout")}
	if command.IsSet("archive-grace") && archives.Grace == 0 {
		archives.Grace = -1 // It is refused, where zero would mean the default.
	}
	var err error
	if archives.MaxSize, err = sizeFrom(command, "max-archive-size"); err != nil {
		return archives, err
	}
	if slices.ContainsFunc([]string{"s3-bucket", "s3-endpoint", "s3-region", "s3-prefix"}, command.IsSet) {
		archives.S3 = &bundle.S3{
			Bucket: command.String("s3-bucket"), Endpoint: command.String("s3-endpoint"),
			Region: command.String("s3-region"), Prefix: command.String("s3-prefix"),
			AccessKey: getenv("AWS_ACCESS_KEY_ID"), SecretKey: getenv("AWS_SECRET_ACCESS_KEY"), SessionToken: getenv("AWS_SESSION_TOKEN"),
		}
	}
	return archives, nil
}

// sizeFrom returns zero for a flag that was not given.
func sizeFrom(command *cli.Command, flag string) (int64, error) {
	if !command.IsSet(flag) {
		return 0, nil
	}
	size, err := resource.ParseQuantity(strings.TrimSuffix(command.String(flag), "B"))
	if err != nil || size.Value() < 1<<10 { // "500m" would be half a byte.
		return 0, fmt.Errorf("--%s: %q is not a size of at least 1Ki; write one such as 500Mi or 2Gi", flag, command.String(flag))
	}
	return size.Value(), nil
}
