package dashboard

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// launchPatience is how long a browser has to fail. One that was not running yet never returns.
const launchPatience = 300 * time.Millisecond

// browse opens a link with the first command of $BROWSER that works, or else with the desktop's choice.
func browse(link string, getenv func(string) string) error {
	commands := strings.TrimSpace(getenv("BROWSER"))
	switch {
	case commands != "":
	case runtime.GOOS == "darwin":
		commands = "open"
	case getenv("DISPLAY") == "" && getenv("WAYLAND_DISPLAY") == "":
		return errors.New("there is no display")
	default:
		commands = "xdg-open"
	}
	err := errors.New("BROWSER names no command")
	for line := range strings.SplitSeq(commands, ":") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		if err = launch(commandLine(line, link)); err == nil {
			break
		}
	}
	return err
}

// commandLine puts the link in place of %s, or else last. No shell reads it.
func commandLine(line, link string) []string {
	if _, err := exec.LookPath(line); err == nil { // A path may have spaces.
		return []string{line, link}
	}
	words := strings.Fields(line)
	if !strings.Contains(line, "%s") {
		return append(words, link)
	}
	for i := range words {
		words[i] = strings.ReplaceAll(words[i], "%s", link)
	}
	return words
}

func launch(words []string) error {
	browser := exec.Command(words[0], words[1:]...)
	browser.Env = slices.DeleteFunc(browser.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "FISSION_TOKEN=") })
	browser.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C here must not close it.
	if err := browser.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- browser.Wait() }()
	select {
	case err := <-ended:
		if err != nil {
			return fmt.Errorf("%s: %w", words[0], err)
		}
	case <-time.After(launchPatience):
	}
	return nil
}
