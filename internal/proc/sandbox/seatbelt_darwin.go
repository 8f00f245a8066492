package sandbox

import (
	"fmt"
	"strings"
)

var candidates = []Sandbox{{
	Name: "seatbelt", launcher: seatbelt,
	Weakness: "under Seatbelt a process that starts its own session can outlive the tests",
}}

// seatbelt passes paths as parameters, so that none is read as syntax. Later
// rules win.
func seatbelt(v view) ([]string, error) {
	args := []string{"/usr/bin/sandbox-exec"}
	profile := []string{`(version 1) (allow default) (deny file-write*) (allow file-write* (subpath "/dev"))`}
	if !v.online {
		profile = append(profile,
			`(deny network*) (allow network-bind network-inbound (local ip "localhost:*")) (allow network-outbound (remote ip "localhost:*"))`,
			`(deny mach-lookup (global-name "com.apple.SecurityServer"))`)
	}
	rules := map[access]string{
		hidden: "deny file-read-data file-write*", readable: "allow file-read-data",
		writable: "allow file-read-data file-write*",
	}
	for i, path := range v.paths()[1:] {
		args = append(args, "-D", fmt.Sprintf("P%d=%s", i, path))
		profile = append(profile, fmt.Sprintf(`(%s (subpath (param "P%d")))`, rules[v.access[path]], i))
	}
	return append(args, "-p", strings.Join(profile, "\n")), nil
}
