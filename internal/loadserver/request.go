package loadserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"slices"
	"strings"
)

const maxRequestBytes = 16 << 20

// Request says what to load.
type Request struct {
	// CodePath is a file or a directory.
	CodePath   string
	EntryPoint string
	// Variables are the function's own, as NAME=value. They may be secrets, so no error quotes one.
	Variables []string
	// Conn is where the request came from. It has been read to its end, and awaits the answer.
	Conn net.Conn
	// Log is for the runtime's complaints.
	Log *log.Logger
}

func readRequest(body io.Reader) (Request, error) {
	text, err := io.ReadAll(io.LimitReader(body, maxRequestBytes))
	if err != nil {
		return Request{}, err
	}
	var sent struct {
		FilePath     string            `json:"filepath"`
		FunctionName string            `json:"functionName"`
		EnvVersion   int               `json:"envVersion"`
		Variables    map[string]string `json:"variables"`
	}
	if json.Unmarshal(text, &sent) != nil {
		return Request{}, errors.New("it is not JSON of the right shape")
	}
	if sent.FilePath == "" {
		return Request{}, errors.New("filepath is missing")
	}
	request := Request{CodePath: sent.FilePath}
	if sent.EnvVersion != 1 { // Version 1 has no entry points.
		request.EntryPoint = sent.FunctionName
	}
	for _, name := range slices.Sorted(maps.Keys(sent.Variables)) {
		variable := name + "=" + sent.Variables[name]
		if name == "" || strings.Contains(name, "=") || strings.Contains(variable, "\x00") {
			return Request{}, fmt.Errorf("the variable %q cannot be set: it needs a name without \"=\", and text without NUL; deliver binary data as a file", name)
		}
		request.Variables = append(request.Variables, variable)
	}
	return request, nil
}
