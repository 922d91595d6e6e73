package e2e

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/depot/shelf/s3test"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

func TestAStorageRoleOnS3KeepsNothingOfItsOwn(t *testing.T) {
	s3 := s3test.Start(t)
	// Each of the two processes must know the other's address when it starts.
	free, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	address := free.Addr().String()
	p := startBundle(t, newDataDir(t), "--apiserver", "--router", "--poolmgr", "--storage-url", address)
	testkit.Must(t, free.Close())
	startStorage := func(secretKey string) *platform {
		return startBundleWith(t, func(cmd *exec.Cmd) {
			cmd.Env = append(cmd.Env, "AWS_ACCESS_KEY_ID="+s3.AccessKey, "AWS_SECRET_ACCESS_KEY="+secretKey, "AWS_SESSION_TOKEN=")
		}, newDataDir(t), "--storage", "--internal-addr", address, "--apiserver-url", p.APIServer,
			"--token-file", filepath.Join(p.dataDir, "role-token"), "--s3-endpoint", s3.Endpoint, "--s3-bucket", s3.Bucket, "--s3-prefix", "team/a")
	}
	code := filepath.Join(t.TempDir(), "large.sh")
	testkit.Must(t, os.WriteFile(code, []byte("#!/bin/sh\necho large\n#"+strings.Repeat("x", types.MaxLiteralSize)), 0o700))
	p.fission("env", "create", "--name", "sh", "--image", "binary", "--poolsize", "0")

	refused := startStorage("wrong")
	if _, err := p.Fission("pkg", "create", "--env", "sh", "--code", code); err == nil || !strings.Contains(err.Error(), "cannot use the archives in bucket archives/team/a") {
		t.Errorf("with the wrong key, an upload gives: %v", err)
	}
	testkit.Must(t, refused.Stop())

	first := startStorage(s3.SecretKey)
	p.fission("fn", "create", "--name", "large", "--env", "sh", "--code", code)
	first.Kill()
	startStorage(s3.SecretKey)
	testkit.Same(t, "the reply", p.fission("fn", "test", "--name", "large"), "large\n")
}
