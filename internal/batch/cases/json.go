package cases

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hone/hone/internal/textio"
)

func (s *Source) jsonLines(yield func(record, error) bool) {
	err := s.read(func(r *bufio.Reader) error {
		for lines := (&lineReader{reader: r}); ; {
			line, err := lines.next()
			if err != nil {
				return err
			}
			if line = strings.TrimSpace(line); line != "" && !yield(s.jsonRecord(s.at(lines.number), line), nil) {
				return nil
			}
		}
	})
	if err != nil && !errors.Is(err, io.EOF) {
		yield(record{}, err)
	}
}

func (s *Source) jsonArray(yield func(record, error) bool) {
	err := s.read(func(r *bufio.Reader) error {
		// The decoder reads ahead, so the limit is a little loose.
		limited := &io.LimitedReader{R: r, N: textio.MaxSize}
		decoder := json.NewDecoder(limited)
		_, err := decoder.Token()
		for n := 1; err == nil && decoder.More(); n++ {
			var item json.RawMessage
			if err = decoder.Decode(&item); len(item) > textio.MaxSize || err != nil && limited.N == 0 {
				return fmt.Errorf("item %d %w", n, errTooLong)
			} else if err != nil {
				return fmt.Errorf("%s: item %d is not JSON (%w); correct it", s.path, n, err)
			}
			if limited.N = textio.MaxSize; !yield(s.jsonRecord(fmt.Sprintf("%s, item %d", s.path, n), string(item)), nil) {
				return nil
			}
		}
		if _, closing := decoder.Token(); closing != nil || decoder.More() {
			return fmt.Errorf("%s is not one whole JSON list; correct its end", s.path)
		}
		return err
	})
	if err != nil {
		yield(record{}, err)
	}
}

func (s *Source) jsonRecord(where, text string) record {
	switch object := gjson.Parse(text); {
	case !gjson.Valid(text) || !object.IsObject():
		return record{where: where, err: errNoObject}
	case s.options.ReadsResults && isResult(object):
		return resultRecord(where, object)
	default:
		return objectRecord(where, object)
	}
}

var errNoObject = errors.New(`it is not a JSON object; write each case on one line, as in {"message": "…"}`)

// objectRecord keeps a value that is not a string as it was written.
func objectRecord(where string, object gjson.Result) record {
	r := record{where: where}
	for key, value := range object.ForEach {
		if slices.Contains(r.keys, key.Str) {
			r.err = fmt.Errorf("it has the key %q twice; remove one", key.Str)
		}
		cell := value.Raw
		if value.Type == gjson.String || value.Type == gjson.Null {
			cell = value.Str
		}
		if r.keys, r.values = append(r.keys, key.Str), append(r.values, cell); len(r.keys) > mostColumns {
			break // Open refuses it
		}
	}
	return r
}
