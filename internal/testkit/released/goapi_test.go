package released

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/exp/apidiff"
)

const (
	module    = "github.com/hone/hone"
	goAPIFile = "go-api.txt"
)

// compiledAPI returns the packages that other modules can import, and an importer
// of what they import.
func compiledAPI(t *testing.T) ([]*types.Package, types.Importer) {
	list := func(args ...string) []string {
		out, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).Output()
		if err != nil {
			t.Fatalf("go list %s: %v", args, err)
		}
		return strings.Fields(string(out))
	}
	paths := list("-f", `{{if and (ne .Name "main") .GoFiles}}{{.ImportPath}}{{end}}`, "../../../...")
	paths = slices.DeleteFunc(paths, func(path string) bool { return strings.Contains(path, "/internal/") })
	compiled := map[string]string{}
	listed := list(append([]string{"-deps", "-export", "-f", "{{.ImportPath}}={{.Export}}"}, paths...)...)
	for _, pair := range listed {
		path, file, _ := strings.Cut(pair, "=")
		compiled[path] = file
	}
	from := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(compiled[path])
	})
	var packages []*types.Package
	for _, path := range paths {
		pkg, err := from.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		packages = append(packages, pkg)
	}
	return packages, from
}

// A stubImporter type-checks the packages of a baseline.
type stubImporter struct {
	stubs   []txtar.File
	checked map[string]*types.Package
	others  types.Importer
}

func (s stubImporter) Import(path string) (*types.Package, error) {
	i := slices.IndexFunc(s.stubs, func(stub txtar.File) bool { return stub.Name == path })
	if i < 0 {
		return s.others.Import(path)
	}
	if pkg := s.checked[path]; pkg != nil {
		return pkg, nil
	}
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, s.stubs[i].Data, 0)
	if err != nil {
		return nil, err
	}
	config := types.Config{Importer: s, IgnoreFuncBodies: true}
	s.checked[path], err = config.Check(path, files, []*ast.File{file}, nil)
	return s.checked[path], err
}

// breaks returns the changes from a baseline that would break a program.
func breaks(t *testing.T, baseline string, packages []*types.Package, others types.Importer) (found []string) {
	stubs := stubImporter{txtar.Parse([]byte(baseline)).Files, map[string]*types.Package{}, others}
	before := &apidiff.Module{Path: module}
	for _, stub := range stubs.stubs {
		pkg, err := stubs.Import(stub.Name)
		if err != nil {
			t.Fatal(err)
		}
		before.Packages = append(before.Packages, pkg)
	}
	if before.Packages == nil {
		t.Fatal("the baseline has no package")
	}
	for _, change := range apidiff.ModuleChanges(before, &apidiff.Module{Path: module, Packages: packages}).Changes {
		if !change.Compatible {
			found = append(found, change.Message)
		}
	}
	return append(found, jsonNames(packages).lost(jsonNames(before.Packages).String())...)
}

// jsonNames lists the JSON name of each struct field, which apidiff does not read.
func jsonNames(packages []*types.Package) Facts {
	facts := Facts{}
	for _, pkg := range packages {
		for _, name := range pkg.Scope().Names() {
			object, isType := pkg.Scope().Lookup(name).(*types.TypeName)
			if !isType || !object.Exported() {
				continue
			}
			fields, _ := object.Type().Underlying().(*types.Struct)
			for i := 0; fields != nil && i < fields.NumFields(); i++ {
				tag := reflect.StructTag(fields.Tag(i)).Get("json")
				if field := fields.Field(i); field.Exported() && tag != "-" {
					facts.Add(pkg.Name()+"."+name, fmt.Sprintf("%s=json:%q", field.Name(), tag))
				}
			}
		}
	}
	return facts
}

func TestReleasedGoAPI(t *testing.T) {
	packages, others := compiledAPI(t)
	if Recording() != "" {
		Record(t, goAPIFile, stubsOf(t, packages))
	}
	for _, release := range Folders(t) {
		for _, change := range breaks(t, Read(t, release, goAPIFile), packages, others) {
			t.Errorf("released in %s: %s", filepath.Base(release), change)
		}
	}

	// Each edit makes the baseline promise something that today's code does not keep.
	baseline := Read(t, Folders(t)[0], goAPIFile)
	for _, edit := range []struct{ from, to, want string }{
		{"func WithJournal(", "func WithDiary(", "WithDiary: removed"},
		{"func IsSmall(name string)", "func IsSmall(name []byte)", "IsSmall: changed"},
		{"BestRound int", "BestRound int64", "Result.BestRound: changed"},
		{`Stop = "stalled"`, `Stop = "stuck"`, "StopStalled: value changed"},
		{`json:"best_round"`, `json:"best"`, `hone.Result: BestRound=json:"best"`},
		{"type Conflict struct", "type Conflict struct{}\ntype unused struct", "Conflict: old is comparable"},
		{"type Writer interface", "type Writer interface{}\ntype unused interface", "Writer.Write: added"},
		{"/llm/llmtest --", "/llm/gone --", "llm/gone: removed"},
	} {
		found := breaks(t, strings.Replace(baseline, edit.from, edit.to, 1), packages, others)
		if !strings.Contains(strings.Join(found, "\n"), edit.want) {
			t.Errorf("with %q in the baseline, the guard reports %q, want %q", edit.to, found, edit.want)
		}
	}
}
