//go:build !linux

package lifeline

import (
	"fmt"
	"os"
	"os/exec"
)

// start leaves a shell in the group that waits for the end of the pipe, and then kills the group.
func start(cmd *exec.Cmd, _ *os.File, _ <-chan struct{}) error {
	script := fmt.Sprintf(`( (exec <&%d 3<&- >/dev/null 2>&1; read -r _; kill -9 0) & ); exec "$@"`, 2+len(cmd.ExtraFiles))
	cmd.Args = append([]string{"sh", "-c", script, "sh", cmd.Path}, cmd.Args[1:]...)
	cmd.Path = "/bin/sh"
	return cmd.Start()
}
