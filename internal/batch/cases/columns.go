package cases

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// loose is the same for names that differ only in case, spaces and dashes.
func loose(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// wanted returns the column to look for, for each name that means something.
func (o Options) wanted() map[string]string {
	if o.Plain {
		return o.Map
	}
	wanted := map[string]string{}
	for _, name := range slices.AppendSeq(slices.Clone(specialColumns), maps.Keys(o.Variables)) {
		wanted[name] = name
	}
	maps.Copy(wanted, o.Map)
	return wanted
}

func (o Options) isOff(name string) bool {
	column, isMapped := o.Map[name]
	return isMapped && column == ""
}

// nameColumns finds the column of each name: the one spelt just so, or else
// the only one that is like it.
func (s *Source) nameColumns() error {
	wanted := s.options.wanted()
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		column := wanted[name]
		like := slices.DeleteFunc(slices.Clone(s.Columns), func(c string) bool { return loose(c) != loose(column) })
		_, mapped := s.options.Map[name]
		switch exact := slices.DeleteFunc(slices.Clone(like), func(c string) bool { return c != column }); {
		case column == "":
		case len(exact) == 1:
			s.names[name] = column
		case len(like) == 1:
			s.names[name] = like[0]
		case len(like) > 1:
			return fmt.Errorf("%s has %d columns named %q; rename or remove all but one", s.path, len(like), column)
		case mapped:
			return fmt.Errorf("%s has no column %q for --map; its columns are %s", s.path, column, s.listColumns())
		case name == draftColumn && s.outputColumn() != "":
			s.names[name] = s.outputColumn()
		case name == idColumn && slices.Contains(s.Columns, s.options.OtherID) && s.options.OtherID != "":
			s.names[name] = s.options.OtherID
		case s.nameObject(name):
		case s.options.Variables[name]:
			return fmt.Errorf("%s has no column %q; its columns are %s. Rename one, or give --map %[2]s=COLUMN",
				s.path, name, s.listColumns())
		}
	}
	return nil
}

// nameObject finds the column "customer" for the variable "customer.name".
func (s *Source) nameObject(name string) bool {
	for at := strings.LastIndexByte(name, '.'); at > 0; at = strings.LastIndexByte(name[:at], '.') {
		object := name[:at]
		if _, mapped := s.options.Map[object]; mapped {
			return true
		}
		if i := slices.IndexFunc(s.Columns, func(c string) bool { return loose(c) == loose(object) }); i >= 0 {
			s.names[object] = s.Columns[i]
			if slices.Contains(s.Columns, object) {
				s.names[object] = object
			}
			return true
		}
	}
	return false
}

func (s *Source) listColumns() string { return fmt.Sprintf("%.300s", fmt.Sprintf("%.40q", s.Columns)) }

// HasDrafts reports whether the cases come with a text to evaluate.
func (s *Source) HasDrafts() bool { return s.isFolder || s.Has(draftColumn) }

// Has reports whether one of the Options' variables has a column, or lies in an object that has.
func (s *Source) Has(name string) bool {
	at := strings.LastIndexByte(name, '.')
	return s.names[name] != "" || at > 0 && s.Has(name[:at])
}

// Column returns the column that fills a variable, or "".
func (s *Source) Column(name string) string { return s.names[name] }

// Unused returns the columns that are neither special nor a variable's.
func (s *Source) Unused() []string {
	used := slices.Collect(maps.Values(s.names))
	return slices.DeleteFunc(slices.Clone(s.Columns), func(column string) bool {
		return column == "" || slices.Contains(used, column) || s.isFolder && column == "file"
	})
}
