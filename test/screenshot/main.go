// Command screenshot takes docs/dashboard.png. It starts a platform, calls a few functions until the
// plots are full, and opens the dashboard in Chromium. Run it from the repository's root.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/chromedp/chromedp"

	"example.com/fission-bundle/test/internal/browser"
	"example.com/fission-bundle/test/internal/harness"
)

const (
	picture = "docs/dashboard.png"
	window  = 5 * time.Minute
)

// caller is one function's traffic.
type caller struct {
	function     string
	perSecond    float64
	milliseconds int
	// failing is the share of calls that fail during a bad spell.
	failing float64
}

func callers() []caller {
	return []caller{{"checkout", 9, 22, 0.3}, {"prices", 20, 3, 0}, {"receipts", 3, 35, 0.1}, {"search", 12, 10, 0}, {"thumbnails", 1.5, 45, 0}}
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "screenshot:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	program := browser.Find()
	if program == "" {
		return errors.New("there is no chromium on PATH")
	}
	dir, err := os.MkdirTemp("", "fission-screenshot-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := harness.Build(dir, false); err != nil {
		return err
	}
	platform, err := harness.Start(dir, filepath.Join(dir, "data"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, platform.Stop()) }()
	if err := deploy(platform); err != nil {
		return err
	}

	fmt.Println("Calling the functions for", window)
	var calls sync.WaitGroup
	defer calls.Wait()
	defer stop()
	for _, c := range callers() {
		calls.Go(func() { c.call(ctx, platform.Router, &calls) })
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(window + 10*time.Second): // The cold starts have then left the plots.
	}
	return photograph(ctx, program, platform)
}

func deploy(platform *harness.Bundle) error {
	_, err := platform.Fission("env", "create", "--name", "node", "--image", "node")
	for _, c := range callers() {
		if err == nil {
			_, err = platform.Fission("fn", "create", "--name", c.function, "--env", "node", "--code", "test/screenshot/testdata/shop.js",
				"--url", "/"+c.function, "--requestsperpod", "10")
		}
	}
	return err
}

// call sends requests at a rate that swells and ebbs, until the context ends.
func (c caller) call(ctx context.Context, router string, calls *sync.WaitGroup) {
	for began := time.Now(); ctx.Err() == nil; {
		progress := float64(time.Since(began)) / float64(window)
		spell := max(0, 1-math.Abs(progress-0.65)/0.08)
		address := fmt.Sprintf("%s/%s?work=%f&failing=%f", router, c.function, float64(c.milliseconds)*(1+5*c.failing*spell), c.failing*spell)
		calls.Go(func() {
			if reply, err := http.Get(address); err == nil {
				_, _ = io.Copy(io.Discard, reply.Body) // The plots show what became of it.
				reply.Body.Close()
			}
		})
		rate := c.perSecond * (0.7 + 0.5*progress + 0.3*math.Sin(9*progress+c.perSecond))
		time.Sleep(time.Duration(2 * rand.Float64() / rate * float64(time.Second)))
	}
}

func photograph(ctx context.Context, program string, platform *harness.Bundle) error {
	link, err := platform.Command("dashboard", "--print").Output()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	tab, stop, err := browser.Start(ctx, program)
	if err != nil {
		return err
	}
	defer stop()
	err = chromedp.Do(tab, chromedp.EmulateViewport(1200, 712), chromedp.Navigate(strings.TrimSpace(string(link))),
		chromedp.WaitVisible(chromedp.CSS(".spark svg")), chromedp.WaitVisible(chromedp.CSS("#health .good")))
	if err != nil {
		return err
	}
	image, err := chromedp.Run(tab, chromedp.CaptureScreenshot())
	if err != nil {
		return err
	}
	return os.WriteFile(picture, image, 0o644)
}
