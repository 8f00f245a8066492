//go:build unix

package proc

import (
	"context"
	"os/exec"
	"sync"
	"syscall"
)

// Shell returns the command that runs line in the system's shell.
func Shell(ctx context.Context, line string) *exec.Cmd {
	return exec.CommandContext(ctx, "/bin/sh", "-c", line)
}

// Start starts cmd so that it and its descendants die when kill is called or
// hone does, even by SIGKILL.
//
// They share a process group with a watchdog that waits for a pipe from hone
// to close.
func Start(cmd *exec.Cmd) (kill func(), err error) {
	watchdog := exec.Command("/bin/sh", "-c", `trap '' INT TERM HUP; read _; kill -9 0`)
	watchdog.Env = []string{}
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := watchdog.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := watchdog.Start(); err != nil {
		return nil, err
	}
	kill = sync.OnceFunc(func() {
		_ = lifeline.Close()
		_ = watchdog.Wait() // it ends by killing itself
	})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: watchdog.Process.Pid}
	if err := cmd.Start(); err != nil {
		kill()
		return nil, err
	}
	return kill, nil
}
