package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	keyName     = regexp.MustCompile(`(?i)_API_KEY$|^(ANTHROPIC|OPENAI|HF|HUGGING_FACE_HUB|HONE)_\w*(TOKEN|KEY|HEADERS)$|^OTEL_\w*HEADERS$|^PGPASSWORD$|^HONE_(DB|WRITER|JUDGE|VAR_.*)$`)
	hiddenNames sync.Map
)

// Hide marks an environment variable as holding a key, so that no child
// inherits it.
func Hide(name string) { hiddenNames.Store(name, true) }

// Environ returns hone's environment without its keys.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		_, hidden := hiddenNames.Load(name)
		return hidden || keyName.MatchString(name)
	})
}

var secret = regexp.MustCompile(`(?is)^[^=]*(TOKEN(_|=)|SECRET|PASSW|CREDENTIAL|AUTH(_|=)|_KEY(_|=)|_PAT=|_DSN=|COOKIE)|=.*://[^/\s]*:[^/\s]*@`)

func (c Command) environ() []string {
	env := Environ()
	if c.NoSecrets {
		env = slices.DeleteFunc(env, secret.MatchString)
	}
	if dir, err := filepath.Abs(c.Dir); err == nil {
		env = append(env, "PWD="+dir)
	}
	return append(env, c.Env...)
}

// Pass returns NAME=value for each of names that is set: the keys that one
// child is meant to have.
func Pass(names ...string) []string {
	var env []string
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// maxEnvValue stays under Linux's limit on one environment string.
const maxEnvValue = 120 << 10

var notInEnvName = regexp.MustCompile(`[^A-Z0-9]`)

// VarEnv returns vars as HONE_VAR_<NAME> pairs. A value that an environment
// cannot carry is left out, which is an error if the line refers to it.
func VarEnv(line string, vars map[string]string) ([]string, error) {
	var env []string
	for name, value := range vars {
		envName := "HONE_VAR_" + notInEnvName.ReplaceAllString(strings.ToUpper(name), "_")
		if len(value) <= maxEnvValue && !strings.Contains(value, "\x00") {
			env = append(env, envName+"="+value)
		} else if strings.Contains(line, envName) {
			return nil, fmt.Errorf("$%s cannot hold over %d KB or a NUL byte; pass a file's path instead",
				envName, maxEnvValue>>10)
		}
	}
	slices.Sort(env)
	return env, nil
}
