package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// nginxConfig is one process that keeps its connections alive on both sides, and logs nothing.
const nginxConfig = `
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
	access_log off;
	client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
	keepalive_requests 1000000000;
	upstream hello { server "unix:%s"; keepalive 64; keepalive_requests 1000000000; }
	server {
		listen %s;
		location / { proxy_pass http://hello; proxy_http_version 1.1; proxy_set_header Connection ""; }
	}
}
`

// startNginx puts nginx in front of a backend, which it reaches as the router does: by a Unix socket.
func startNginx(dir, hello string) (nginx *proxy, stopBoth func(), err error) {
	socket := filepath.Join(dir, "hello.sock")
	backend, err := startBackend(hello, socket)
	if err != nil {
		return nil, nil, err
	}
	server, url, err := runNginx(dir, socket)
	if err != nil {
		stop(backend)
		return nil, nil, err
	}
	return &proxy{name: "nginx", url: url, pid: server.Process.Pid}, func() { stop(server); stop(backend) }, nil
}

func startBackend(hello, socket string) (*exec.Cmd, error) {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	file, err := listener.File()
	if err := errors.Join(err, listener.Close()); err != nil {
		return nil, err
	}
	backend := exec.Command(hello)
	backend.ExtraFiles, backend.Stderr = []*os.File{file}, os.Stderr
	return backend, errors.Join(backend.Start(), file.Close())
}

func runNginx(dir, socket string) (server *exec.Cmd, url string, err error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, "", err
	}
	free.Close()
	config := filepath.Join(dir, "nginx.conf")
	if err := os.WriteFile(config, fmt.Appendf(nil, nginxConfig, socket, free.Addr()), 0o600); err != nil {
		return nil, "", err
	}
	server = exec.Command("nginx", "-p", dir, "-c", config, "-e", "stderr")
	server.Stderr = os.Stderr
	if err := server.Start(); err != nil {
		return nil, "", err
	}
	url = fmt.Sprintf("http://%s/", free.Addr())
	for range 500 {
		if _, err = timeHello(url); err == nil {
			return server, url, nil
		}
		time.Sleep(10 * time.Millisecond)
	}
	stop(server)
	return nil, "", fmt.Errorf("nginx did not start: %w", err)
}
