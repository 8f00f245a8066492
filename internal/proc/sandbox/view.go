package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

type access int

const (
	hidden access = iota
	readable
	writable
)

// A view is a policy in terms of real paths. The deepest path that holds a
// file decides its access.
type view struct {
	access map[string]access
	online bool
}

// toolchains are the parts of a home folder that builds need and that hold no login.
var toolchains = strings.Fields(`go sdk .pyenv .nvm .fnm .volta .bun .deno .rustup .asdf .sdkman .rbenv .nix-profile
	.cargo/bin .cargo/registry .cargo/git .m2/repository .virtualenvs .cache/pypoetry .cache/ms-playwright .cache/node
	.local/bin .local/lib .local/pipx .local/share/uv/python .local/share/uv/tools .local/share/mise .local/share/pnpm
	.local/share/pipx .local/share/virtualenvs Library/Python`)

// absolutePath matches the absolute paths in a command line, as its second group.
var absolutePath = regexp.MustCompile(`(^|[\s='"])(/[^\s'";|&<>():]+)`)

func (p Policy) view(line, tmp string) view {
	v := view{map[string]access{"/": readable}, p.Online}
	home, _ := os.UserHomeDir()
	v.set(hidden, p.Hide...)
	if !p.Online {
		v.set(hidden, home, "/run", "/var/run") // the last two hold sockets such as Docker's
		for _, name := range toolchains {
			v.reveal(filepath.Join(home, name))
		}
		for _, name := range []string{"GOROOT", "GOMODCACHE", "JAVA_HOME"} {
			v.reveal(os.Getenv(name))
		}
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		v.revealTools(dir, home)
	}
	for _, m := range absolutePath.FindAllStringSubmatch(line, -1) {
		if v.reveal(m[2]); filepath.Base(filepath.Dir(m[2])) == "bin" {
			v.revealTools(filepath.Dir(m[2]), home)
		}
	}
	v.set(readable, p.Read...)
	v.set(writable, append(slices.Clip(p.Write), tmp)...)
	return v
}

// set passes over what does not exist.
func (v view) set(a access, paths ...string) {
	for _, path := range paths {
		if real, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(real) && real != "/" {
			v.access[real] = a
		}
	}
}

// reveal makes a path inside a hidden folder readable, but never that folder itself.
func (v view) reveal(path string) {
	real, err := filepath.EvalSymlinks(path)
	if _, decided := v.access[real]; err == nil && !decided && v.of(real) == hidden {
		v.set(readable, real)
	}
}

// revealTools reveals a folder of programs, and the installation around it.
func (v view) revealTools(dir, home string) {
	prefix := filepath.Dir(dir)
	shared := filepath.Dir(prefix) == home && strings.HasPrefix(filepath.Base(prefix), ".") // such as ~/.local
	if _, err := os.Stat(filepath.Join(prefix, "pyvenv.cfg")); !shared || err == nil {
		v.reveal(prefix)
	}
	v.reveal(dir)
}

func (v view) of(path string) access {
	for ; ; path = filepath.Dir(path) {
		if a, ok := v.access[path]; ok || path == filepath.Dir(path) {
			return a
		}
	}
}

// paths returns each folder before those inside it.
func (v view) paths() []string { return slices.Sorted(maps.Keys(v.access)) }

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
