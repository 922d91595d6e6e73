package redact

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

func TestTextLosesValuesHoweverTheyAreQuoted(t *testing.T) {
	values := []string{"correct-horse-battery\n", "a\"b/c", "42", "1", `it's\a"pass`, "", "correct", "{\n        \"id\": 7}"}
	for text, want := range map[string]string{
		"cannot log in with correct-horse-battery.":  "cannot log in with [secret].",
		`Unexpected token, "correct-ho"... not JSON`: `Unexpected token, "[secret]"... not JSON`,
		"rse-battery is where the output began":      "[secret] is where the output began",
		`"a\"b/c" in ?p=a%22b%2Fc or YSJiL2M=`:       `"[secret]" in ?p=[secret] or [secret]`,
		`ValueError: 'it\'s\\a"pass', line 1`:        `ValueError: '[secret]', line 1`,
		"PIN 42, on line 1420":                       "PIN [secret], on line 1420",
		"Error\n        at main":                     "Error\n        at main",
	} {
		testkit.Same(t, text, Text(text, values), want)
	}
}

func TestLineLosesWholeValuesAndTheirLongLines(t *testing.T) {
	values := []string{"hunter2", "hunter2-and-more", "no", `it's\a"pass`, "-----BEGIN-----\nMIIEvQIBADANBgkqhkiG9w0B\n"}
	for line, want := range map[string]string{
		"hunter2-and-more, then hunter2":  "[secret], then [secret]",
		"  MIIEvQIBADANBgkqhkiG9w0B":      "  [secret]",
		`'it\'s\\a"pass' "it's\\a\"pass"`: `'[secret]' "[secret]"`,
		"no hunter":                       "no hunter",
	} {
		testkit.Same(t, line, Line(line, values), want)
	}
}

func TestErrorKeepsItsCause(t *testing.T) {
	err := Error(fmt.Errorf("hunter2: %w", io.EOF), []string{"hunter2"})
	testkit.Same(t, "text and cause", fmt.Sprint(err, " ", errors.Is(err, io.EOF)), "[secret]: EOF true")
}
