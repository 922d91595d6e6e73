package main

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"
)

const mebibyte = 1 << 20

// largeBodies sends a gigabyte through the router to a function that echoes it, and compares the
// bundle's peak of memory with that after ten megabytes.
func largeBodies(dir string) (results []result, err error) {
	echo, err := buildProgram(dir, "echo")
	if err != nil {
		return nil, err
	}
	p, err := startPlatform(dir, "bodies", "null", "--node", echo)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, p.Stop()) }()
	url, err := p.deploy("echo", "--method", "POST")
	if err != nil {
		return nil, err
	}
	if _, err := echoThrough(url, 10_000_000); err != nil {
		return nil, err
	}
	small, err := memoryOf(p.Process.Pid, "VmHWM")
	if err != nil {
		return nil, err
	}
	began := time.Now()
	lead, err := echoThrough(url, 1_000_000_000)
	if err != nil {
		return nil, err
	}
	large, err := memoryOf(p.Process.Pid, "VmHWM")
	return []result{
		{"bundle, MiB more for 1 GB each way", large - small, atMost(8),
			fmt.Sprintf("a peak of %.1f against %.1f; it took %s", large, small, rounded(time.Since(began)))},
		{"most MiB of that sent and not yet back", float64(lead) / mebibyte, atMost(64), "the kernel's buffers hold them"},
	}, err
}

// tap counts and sums what is written to it.
type tap struct {
	count atomic.Int64
	sum   atomic.Uint32
}

func (t *tap) Write(p []byte) (int, error) {
	t.sum.Store(crc32.Update(t.sum.Load(), crc32.IEEETable, p))
	t.count.Add(int64(len(p)))
	return len(p), nil
}

// echoThrough fails unless all comes back. It returns the most bytes by which the request was ahead of the reply.
func echoThrough(url string, size int64) (lead int64, err error) {
	var sent, received tap
	request, err := http.NewRequest(http.MethodPost, url, io.TeeReader(io.LimitReader(rand.NewChaCha8([32]byte{}), size), &sent))
	if err != nil {
		return 0, err
	}
	request.ContentLength = size
	reply, err := (&http.Client{Timeout: 2 * time.Minute}).Do(request)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	for err == nil {
		lead = max(lead, sent.count.Load()-received.count.Load())
		_, err = io.CopyN(&received, reply.Body, mebibyte)
	}
	if !errors.Is(err, io.EOF) || received.count.Load() != size || received.sum.Load() != sent.sum.Load() {
		return 0, fmt.Errorf("%d of %d bytes came back, with checksum %x for %x: %w", received.count.Load(), size, received.sum.Load(), sent.sum.Load(), err)
	}
	return lead, nil
}
