package guard

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// maxPolicyValues counts each use of an alias anew, so that a small file cannot unfold into a huge one.
const maxPolicyValues = 500_000

// reading is one walk through a policy file. It stops at its first problem.
type reading struct {
	problem *PolicyError
	lines   map[string]int
}

// node is a YAML value that knows its path, so that every complaint says where.
type node struct {
	yaml    *yaml.Node
	path    string
	line    int
	reading *reading
}

// fields holds the reader of each key that a mapping may have.
type fields map[string]func(node)

func readYAML(source []byte) (node, *reading) {
	r := &reading{lines: map[string]int{}}
	root := node{yaml: &yaml.Node{}, reading: r}
	if len(source) > maxPolicyBytes {
		root.fail("the file is larger than %d MiB", maxPolicyBytes>>20)
		return root, r
	}

	decoder := yaml.NewDecoder(bytes.NewReader(source))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			if root.line == 0 {
				root.fail("the file is empty: it needs a list of rules")
			}
			return root, r
		case err != nil:
			cause := strings.TrimPrefix(err.Error(), "yaml: ")
			if _, err := fmt.Sscanf(cause, "line %d:", &root.line); err == nil {
				_, cause, _ = strings.Cut(cause, ": ")
			}
			root.fail("not valid YAML: %s", cause)
			return root, r
		case document.Content[0].Tag == "!!null":
		case root.line > 0:
			root.line = document.Line
			root.fail("a second document begins here; a file holds one policy")
		default:
			root = root.child("", document.Content[0], document.Content[0].Line)
		}
	}
}

// locate gives a problem the line of its key or, if the file left that out, of the nearest one above.
func (r *reading) locate(problem *PolicyError) *PolicyError {
	if problem == nil {
		return nil
	}
	for path := problem.Path; problem.Line == 0 && path != ""; {
		problem.Line = r.lines[path]
		path = path[:max(strings.LastIndexAny(path, ".["), 0)]
	}
	problem.Line = max(problem.Line, 1)
	return problem
}

func (n node) fail(format string, details ...any) {
	if n.reading.problem == nil {
		n.reading.problem = fault(n.path, format, details...)
		n.reading.problem.Line = n.line
	}
}

func (n node) child(path string, value *yaml.Node, line int) node {
	if value.Kind == yaml.AliasNode {
		value = value.Alias
	}
	if n.reading.lines[path] = line; len(n.reading.lines) > maxPolicyValues {
		n.fail("the policy has more than %d values", maxPolicyValues)
	}
	return node{yaml: value, path: path, line: line, reading: n.reading}
}

func (n node) items(read func(node)) {
	if n.yaml.Kind != yaml.SequenceNode && n.yaml.Tag != "!!null" {
		n.fail(`must be a list, with "- " before each item`)
	}
	for i := 0; i < len(n.yaml.Content) && n.reading.problem == nil; i++ {
		read(n.child(fmt.Sprintf("%s[%d]", n.path, i), n.yaml.Content[i], n.yaml.Content[i].Line))
	}
}

// pairs reads a mapping whose keys, once cleaned, must differ.
func (n node) pairs(clean func(string) string, read func(key string, value node)) {
	if n.yaml.Kind != yaml.MappingNode {
		n.fail(`must be "key: value" pairs, or {} for none`)
	}
	seen := map[string]bool{}
	for i := 0; i < len(n.yaml.Content) && n.reading.problem == nil; i += 2 {
		key := clean(n.yaml.Content[i].Value)
		// Quoting keeps a line break in a key from breaking the message.
		quoted := strconv.Quote(key)
		value := n.child(strings.TrimPrefix(n.path+"."+quoted[1:len(quoted)-1], "."), n.yaml.Content[i+1], n.yaml.Content[i].Line)
		if seen[key] {
			value.fail("is given twice")
		}
		seen[key] = true
		read(key, value)
	}
}

func (n node) keys(readers fields, required ...string) {
	n.pairs(strings.ToLower, func(key string, value node) {
		if read, known := readers[key]; known {
			read(value)
		} else {
			value.fail("unknown key; the keys here are %s", joinWords(slices.Sorted(maps.Keys(readers))))
		}
		required = slices.DeleteFunc(required, func(name string) bool { return name == key })
	})
	if len(required) > 0 {
		n.fail("needs %s", joinWords(required))
	}
}

func (n node) text() string {
	text := strings.TrimSpace(n.yaml.Value)
	if n.yaml.Kind != yaml.ScalarNode {
		n.fail("must be a single value")
	} else if text == "" || n.yaml.Tag == "!!null" {
		n.fail("has no value")
	}
	return text
}

func (n node) word() string { return strings.ToLower(n.text()) }

func (n node) number(least int) int {
	number, err := strconv.Atoi(strings.ReplaceAll(n.text(), "_", ""))
	if err != nil || number < least {
		n.fail("must be a whole number of at least %d, not %q", least, n.text())
	}
	return number
}

func (n node) duration() time.Duration {
	duration, err := ParseDuration(n.text())
	if err != nil {
		n.fail("%v", err)
	} else if duration <= 0 {
		n.fail("must be longer than zero")
	}
	return duration
}

// share reads 50% or 0.5. A bare 1 could be either kind, and is refused.
func (n node) share() float64 {
	digits, isPercent := strings.CutSuffix(n.text(), "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if err != nil || share <= 0 || !isPercent && share >= 1 {
		n.fail("must be a percentage above zero, such as 50%%, not %q", n.text())
	}
	if isPercent {
		return share / 100
	}
	return share
}
