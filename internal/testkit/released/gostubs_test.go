package released

import (
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
	"testing"
)

// stubsOf writes packages' exported declarations as Go with no function bodies.
// Unlike apidiff's own export data, that can be read in a review.
func stubsOf(t *testing.T, packages []*types.Package) string {
	var text strings.Builder
	text.WriteString("The exported Go API of this release. It is recorded, and never edited.\n")
	for _, pkg := range packages {
		s := stub{pkg: pkg, imports: map[string]bool{}}
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				s.declare(pkg.Scope().Lookup(name))
			}
		}
		fmt.Fprintf(&text, "\n-- %s --\npackage %s\n", pkg.Path(), pkg.Name())
		for _, path := range slices.Sorted(maps.Keys(s.imports)) {
			if strings.Contains(path, "/internal/") {
				t.Errorf("%s exposes a type of %s", pkg.Path(), path)
			}
			fmt.Fprintf(&text, "import %q\n", path)
		}
		text.WriteString(s.text.String())
	}
	return text.String()
}

type stub struct {
	pkg     *types.Package
	imports map[string]bool
	text    strings.Builder
}

func (s *stub) qualify(other *types.Package) string {
	if other == s.pkg {
		return ""
	}
	s.imports[other.Path()] = true
	return other.Name()
}

func (s *stub) linef(format string, args ...any) { fmt.Fprintf(&s.text, format+"\n", args...) }

func (s *stub) declare(object types.Object) {
	named, _ := object.Type().(*types.Named)
	_, isType := object.(*types.TypeName)
	function, isFunction := object.(*types.Func)
	switch constant, isConstant := object.(*types.Const); {
	case isConstant && named == nil:
		s.linef("const %s = %s", object.Name(), constant.Val().ExactString())
	case isConstant:
		s.linef("%s = %s", types.ObjectString(object, s.qualify), constant.Val().ExactString())
	case isType && named != nil:
		s.declareType(named)
	case isFunction && function.Signature().TypeParams() != nil: // go/types wants a body here.
		s.linef("%s {}", types.ObjectString(object, s.qualify))
	default:
		s.linef("%s", types.ObjectString(object, s.qualify))
	}
}

func (s *stub) declareType(named *types.Named) {
	if fields, ok := named.Underlying().(*types.Struct); ok {
		s.linef("type %s struct {", named.Obj().Name())
		s.declareFields(fields)
		s.linef("}")
	} else {
		s.linef("%s", types.ObjectString(named.Obj(), s.qualify))
	}
	for method := range named.Methods() {
		if signature := method.Signature(); method.Exported() {
			s.linef("func (%s) %s%s", types.TypeString(signature.Recv().Type(), s.qualify), method.Name(),
				strings.TrimPrefix(types.TypeString(signature, s.qualify), "func"))
		}
	}
}

// declareFields keeps one fact of the unexported fields: whether they allow ==.
func (s *stub) declareFields(fields *types.Struct) {
	allowsEquals := true
	for i := range fields.NumFields() {
		field := fields.Field(i)
		if !field.Exported() {
			allowsEquals = allowsEquals && types.Comparable(field.Type())
			continue
		}
		line := types.TypeString(field.Type(), s.qualify)
		if !field.Embedded() {
			line = field.Name() + " " + line
		}
		if tag := fields.Tag(i); tag != "" {
			line += " `" + tag + "`"
		}
		s.linef("\t%s", line)
	}
	if !allowsEquals {
		s.linef("\t_ func()")
	}
}
