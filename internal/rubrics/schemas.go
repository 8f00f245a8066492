package rubrics

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// mostSubschemas keeps compiling quick, since its time grows with the square of their number.
const mostSubschemas = 2000

// CheckSchemaSize refuses a JSON Schema from a request or a case that would take long to compile.
func CheckSchemaSize(schema []byte) error {
	count := 0
	for decoder := json.NewDecoder(bytes.NewReader(schema)); count <= mostSubschemas; {
		token, err := decoder.Token()
		if err != nil {
			return nil //nolint:nilerr // That is the end, or a fault that compiling will report.
		}
		if _, isBool := token.(bool); isBool || token == json.Delim('{') {
			count++
		}
	}
	return fmt.Errorf("a schema that arrives as data has at most %d subschemas; simplify it, or put it in the spec", mostSubschemas)
}
