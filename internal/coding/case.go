package coding

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A Case is a coding task as a line of JSON, under SWE-bench's names.
type Case struct {
	ID       string `json:"instance_id"`
	Problem  string `json:"problem_statement"`
	Revision string `json:"base_commit"`
	// Fault is applied before the writer starts, and Tests to each attempt. Solution may be unknown.
	Fault    string `json:"fault_patch,omitempty"`
	Tests    string `json:"test_patch"`
	Solution string `json:"patch"`
	// FailToPass and PassToPass decide. If both are empty, the whole command does.
	FailToPass []string `json:"FAIL_TO_PASS"`
	PassToPass []string `json:"PASS_TO_PASS"`
	// WholeSuite also holds an attempt to every other test that passes with the solution.
	WholeSuite bool   `json:"whole_suite,omitempty"`
	Group      string `json:"group"`
	Created    string `json:"created_at"`
}

// CaseID is the column that names a task.
const CaseID = "instance_id"

// CaseColumns maps the other columns that a task is read from to whether it must have them.
var CaseColumns = map[string]bool{
	"problem_statement": true, "base_commit": false, "fault_patch": false, "test_patch": false, "patch": false,
	"FAIL_TO_PASS": false, "PASS_TO_PASS": false, "whole_suite": false,
}

// Answers are the columns that results leave out, since an agent could read them there.
var Answers = []string{"fault_patch", "test_patch", "patch", "FAIL_TO_PASS", "PASS_TO_PASS", "hints_text"}

// CaseOf reads a task from a row's variables.
func CaseOf(vars map[string]string) (c Case, err error) {
	c = Case{
		ID: cmp.Or(vars[CaseID], vars["id"]), Problem: vars["problem_statement"], Revision: strings.TrimSpace(vars["base_commit"]),
		Fault: vars["fault_patch"], Tests: vars["test_patch"], Solution: vars["patch"],
		Group: strings.TrimSpace(vars["group"]), Created: strings.TrimSpace(vars["created_at"]),
		WholeSuite: strings.EqualFold(strings.TrimSpace(vars["whole_suite"]), "true"),
	}
	if strings.TrimSpace(c.Problem) == "" {
		return c, errors.New("it has no problem_statement; say there what is to be done")
	}
	for name, list := range map[string]*[]string{"FAIL_TO_PASS": &c.FailToPass, "PASS_TO_PASS": &c.PassToPass} {
		if text := strings.TrimSpace(vars[name]); text != "" && json.Unmarshal([]byte(text), list) != nil {
			return c, fmt.Errorf(`its %s is not a JSON list of names; write it as ["tests/test_a.py::test_add"]`, name)
		}
	}
	return c, nil
}

// Vars returns the task as a row's variables.
func (c Case) Vars() map[string]string {
	vars := map[string]string{}
	data, _ := json.Marshal(c) // It holds only texts.
	for name, value := range gjson.ParseBytes(data).ForEach {
		if text := value.String(); text != "" {
			vars[name.Str] = text
		}
	}
	return vars
}

func (c Case) listed() []string { return slices.Concat(c.FailToPass, c.PassToPass) }
