// Package pgtest starts PostgreSQL servers for tests and benchmarks.
package pgtest

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hone/hone/internal/testkit"
)

// A Server keeps its data in a temporary folder.
type Server struct {
	URL      string
	dir, bin string
}

// errMissing is the error of Start on a machine without PostgreSQL.
var errMissing = errors.New("PostgreSQL is not installed")

// Start starts a server on loopback. settings are lines of its configuration.
func Start(settings string) (*Server, error) {
	programs, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pg_ctl") // where Debian keeps it
	if path, err := exec.LookPath("pg_ctl"); err == nil {
		programs = append(programs, path)
	}
	if programs == nil {
		return nil, errMissing
	}
	dir, err := os.MkdirTemp("", "hone-postgres-")
	if err != nil {
		return nil, err
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{
		fmt.Sprintf("postgres://hone:hunter2@%s/postgres?sslmode=disable", free.Addr()), dir,
		filepath.Dir(programs[len(programs)-1]),
	}
	settings = fmt.Sprintf("%s\nport = %d\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n",
		settings, free.Addr().(*net.TCPAddr).Port)
	if err := cmp.Or(free.Close(), os.Chmod(dir, 0o777), s.run("initdb", "--username=hone", "--auth=trust",
		"--encoding=UTF8", "--no-locale", "--no-sync")); err != nil {
		return nil, err
	}
	return s, cmp.Or(os.WriteFile(filepath.Join(dir, "data", "postgresql.auto.conf"), []byte(settings), 0o600),
		s.run("pg_ctl", "start", "--wait", "--log=log"))
}

// ForTest returns a server that lasts as long as the test, or skips the test.
func ForTest(t *testing.T) *Server {
	s, err := Start("fsync = off")
	if errors.Is(err, errMissing) {
		testkit.Missing(t, "PostgreSQL")
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Stop)
	return s
}

// Restart cuts every connection, and returns when the server is back.
func (s *Server) Restart() error {
	return s.run("pg_ctl", "restart", "--wait", "--mode=fast", "--log=log")
}

// Stop ends the server and removes its data.
func (s *Server) Stop() {
	_ = s.run("pg_ctl", "stop", "--mode=immediate")
	_ = os.RemoveAll(s.dir)
}

func (s *Server) run(program string, args ...string) error {
	args = slices.Concat([]string{filepath.Join(s.bin, program), "--pgdata=data"}, args)
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		args = append([]string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}, args...)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = s.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, out)
	}
	return nil
}
