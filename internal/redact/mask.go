package redact

import "strings"

// mask is a text with some of its bytes hidden. Values may overlap, so none is replaced until all are found.
type mask struct {
	text string
	// hidden is nil until something is.
	hidden []bool
}

func newMask(text string) *mask { return &mask{text: text} }

func (m *mask) hide(start, length int) {
	if m.hidden == nil {
		m.hidden = make([]bool, len(m.text))
	}
	for i := range length {
		m.hidden[start+i] = true
	}
}

// hideEach hides a value wherever it occurs, but a very short one only where it is a word.
func (m *mask) hideEach(value string) {
	for start := 0; value != ""; start++ {
		skipped := strings.Index(m.text[start:], value)
		if skipped < 0 {
			return
		}
		if start += skipped; len(value) >= shortest || !m.inWord(start-1) && !m.inWord(start+len(value)) {
			m.hide(start, len(value))
			start += len(value) - 1
		}
	}
}

func (m *mask) inWord(i int) bool {
	if i < 0 || i >= len(m.text) {
		return false
	}
	c := m.text[i]
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

func (m *mask) String() string {
	if m.hidden == nil {
		return m.text
	}
	var result strings.Builder
	for i := range len(m.text) {
		if !m.hidden[i] {
			result.WriteByte(m.text[i])
		} else if i == 0 || !m.hidden[i-1] {
			result.WriteString(mark)
		}
	}
	return result.String()
}
