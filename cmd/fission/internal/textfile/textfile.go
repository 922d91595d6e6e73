// Package textfile reads text as editors and shells save it.
package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf16"
)

// Decode returns a file's text with LF line ends, and without the marks at its start and end.
// Bytes that are not UTF-8 stay, for the caller to say which line has them.
func Decode(content []byte) (string, error) {
	text, err := decodeText(content)
	text = strings.TrimSuffix(strings.TrimPrefix(text, "\ufeff"), "\x1a")
	return strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text), err
}

// decodeText takes UTF-16 too, which PowerShell and Notepad write. Without a byte-order mark, it is
// known by the zero half of its first character.
func decodeText(content []byte) (string, error) {
	var order binary.ByteOrder
	switch {
	case bytes.HasPrefix(content, []byte{0xff, 0xfe, 0, 0}), bytes.HasPrefix(content, []byte{0, 0}):
		return "", errors.New("it is in neither UTF-8 nor UTF-16; save it as UTF-8")
	case bytes.HasPrefix(content, []byte{0xff, 0xfe}), len(content) > 1 && content[1] == 0:
		order = binary.LittleEndian
	case bytes.HasPrefix(content, []byte{0xfe, 0xff}), len(content) > 1 && content[0] == 0:
		order = binary.BigEndian
	default:
		return string(content), nil
	}
	if len(content)%2 != 0 {
		return "", errors.New("it begins as UTF-16, and does not end so; save it as UTF-8")
	}
	units := make([]uint16, len(content)/2)
	for i := range units {
		units[i] = order.Uint16(content[2*i:])
	}
	return string(utf16.Decode(units)), nil
}
