// Package s3test runs a real S3 service for tests: SeaweedFS, on the loopback interface.
package s3test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"example.com/fission-bundle/internal/depot/shelf"
	"example.com/fission-bundle/internal/testkit"
)

const identities = `{"identities": [{"name": "test", "actions": ["Admin", "Read", "List", "Write"],
	"credentials": [{"accessKey": %q, "secretKey": %q}]}]}`

// Start returns the settings of an empty bucket, in a service that lasts as long as the test.
func Start(t *testing.T) shelf.S3Config {
	t.Helper()
	weed, dir := testkit.Need(t, "weed"), t.TempDir()
	config := shelf.S3Config{Bucket: "archives", AccessKey: "tester", SecretKey: "not-much-of-a-secret"}
	file := filepath.Join(dir, "s3.json")
	testkit.Must(t, os.WriteFile(file, fmt.Appendf(nil, identities, config.AccessKey, config.SecretKey), 0o600))

	args := []string{"server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=1024", "-volume.max=16", "-volume.minFreeSpace=0", "-s3", "-s3.config=" + file, "-s3.port.iceberg=0"}
	ports := freePorts(t, 8)
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, fmt.Sprintf("-%s.port=%d", part, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", part, ports[2*i+1]))
	}
	var log strings.Builder
	server := exec.CommandContext(t.Context(), weed, args...)
	server.Dir, server.Env, server.Stdout, server.Stderr = dir, []string{"HOME=" + dir}, &log, &log
	testkit.Must(t, server.Start())
	t.Cleanup(func() {
		_ = server.Wait() // It has been killed.
		for _, port := range ports {
			sockets, _ := filepath.Glob(fmt.Sprintf("/tmp/seaweedfs-*-%d.sock", port))
			for _, socket := range sockets {
				testkit.Must(t, os.Remove(socket))
			}
		}
		if t.Failed() {
			t.Logf("SeaweedFS printed:\n%s", log.String())
		}
	})

	address := fmt.Sprintf("127.0.0.1:%d", ports[0])
	client, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(config.AccessKey, config.SecretKey, ""), MaxRetries: 1})
	testkit.Must(t, err)
	testkit.Eventually(t, func() error { return client.MakeBucket(t.Context(), config.Bucket, minio.MakeBucketOptions{}) })
	testkit.Eventually(t, func() error { // Its volumes come up later.
		_, err := client.PutObject(t.Context(), config.Bucket, "probe", strings.NewReader("x"), 1, minio.PutObjectOptions{})
		return err
	})
	config.Endpoint = "http://" + address
	return config
}

// freePorts is needed because SeaweedFS cannot pick its own.
func freePorts(t *testing.T, count int) (ports []int) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		testkit.Must(t, err)
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}
