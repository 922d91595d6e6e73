package function

import (
	"context"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/urfave/cli/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/wire"
)

func deadLetterVerbs() command.Command {
	function := func() cli.Flag { return command.Text("name function", "only the letters of this `FUNCTION`") }
	choice := func() []cli.Flag {
		return []cli.Flag{command.Text("id", "the letter's `ID`"), command.Switch("all", "all letters of the namespace, or of the function in --name"), function()}
	}
	return command.Command{
		Names:   "dlq",
		Summary: "Manage dead letters: the queued calls, messages and events that were given up",
		Verbs: []command.Command{{
			Names:    "list",
			Summary:  "List dead letters, the oldest first",
			Examples: []string{"fission fn dlq list", "fission fn dlq list --name report --limit 0 -o json"},
			Flags: []cli.Flag{
				function(), resource.OutputFlag(),
				&cli.IntFlag{Name: "limit", Value: 100, DefaultText: "100", Usage: "list at most `N`; 0 means all"},
			},
			Run: listLetters,
		}, {
			Names:    "show",
			Summary:  "Show a dead letter's request, and why it was given up",
			Examples: []string{"fission fn dlq show --id ID"},
			Flags:    []cli.Flag{command.Required("id", "the letter's `ID`"), resource.OutputFlag()},
			Run:      showLetter,
		}, {
			Names:    "redrive",
			Summary:  "Queue dead letters again, with the same ids and fresh attempts",
			Examples: []string{"fission fn dlq redrive --id ID", "fission fn dlq redrive --all --name report"},
			Flags:    choice(),
			Run:      redrive,
		}, {
			Names:    "purge",
			Summary:  "Delete dead letters for good",
			Examples: []string{"fission fn dlq purge --id ID", "fission fn dlq purge --all --name report"},
			Flags:    choice(),
			Run:      purge,
		}},
	}
}

// aboutLetters is a request about the letters that the flags select.
func aboutLetters(call *command.Call, method, id string) rest.Request {
	request := rest.Request{Method: method, Path: wire.DeadLettersPath, Query: url.Values{"namespace": {call.Namespace}}}
	if id != "" {
		request.Path += "/" + url.PathEscape(id)
	} else if call.Flags.IsSet("name") { // Even if empty: a script's unset variable must not mean all functions.
		request.Query.Set("function", call.Name())
	}
	return request
}

func readLetters(ctx context.Context, call *command.Call, limit int) (letters []wire.DeadLetter, more bool, err error) {
	letters = []wire.DeadLetter{}
	for after := uint64(0); ; {
		request := aboutLetters(call, http.MethodGet, "")
		request.Query.Set("after", strconv.FormatUint(after, 10))
		request.Query.Set("limit", strconv.Itoa(min(limit-len(letters), wire.MaxLetterPage)))
		var page wire.DeadLetters
		if _, err := call.Platform.Do(ctx, request, &page); err != nil {
			return nil, false, err
		}
		if letters, after = append(letters, page.Items...), page.Next; after == 0 || len(letters) >= limit {
			return letters, after != 0, nil
		}
	}
}

func listLetters(ctx context.Context, call *command.Call) error {
	limit := call.Flags.Int("limit")
	if limit < 0 {
		return command.Usagef("--limit must not be negative")
	} else if limit == 0 {
		limit = math.MaxInt
	}
	letters, more, err := readLetters(ctx, call, limit)
	if err != nil {
		return err
	}
	if more {
		defer call.Warnf("there are more than %d dead letters; raise --limit, or choose a function with --name", limit)
	}
	columns := []output.Column[wire.DeadLetter]{
		output.Col("ID", func(l wire.DeadLetter) any { return output.Printable(l.ID) }),
		output.Col("FUNCTION", func(l wire.DeadLetter) any { return l.Function }),
		output.Col("ORIGIN", func(l wire.DeadLetter) any { return l.Origin }),
		output.Col("REASON", func(l wire.DeadLetter) any { return l.Reason }),
		output.Col("ATTEMPTS", func(l wire.DeadLetter) any { return l.Attempts }),
		output.Col("AGE", func(l wire.DeadLetter) any { return output.Age(l.UpdatedAt) }),
	}
	if call.Flags.String("output") == "wide" {
		columns = append(columns, output.Col("ERROR", func(l wire.DeadLetter) any { return output.Printable(l.Error) }))
	}
	return resource.Show(call, letters, func() error { return output.Table(call.Out, columns, letters) })
}

func showLetter(ctx context.Context, call *command.Call) error {
	var letter wire.DeadLetter
	if _, err := call.Platform.Do(ctx, aboutLetters(call, http.MethodGet, call.Flags.String("id")), &letter); err != nil {
		return err
	}
	return resource.Show(call, letter, func() error {
		fields := invocationFields(letter.Invocation)
		fields.Add("Origin", letter.Origin)
		fields.Add("For topic", letter.Topic)
		if request := letter.Request; request != nil {
			fields.Add("Request", output.Printable(request.Method+" "+request.Target))
			fields.Add("Headers", output.Printable(output.Join(slices.Sorted(maps.Keys(request.Header)), "\n", func(name string) string {
				return output.Join(request.Header[name], "\n", func(value string) string { return name + ": " + value })
			})))
			fields.Add("Body", contentText(request.Content))
		}
		_, err := fmt.Fprint(call.Out, fields)
		return err
	})
}

// chosenLetter is empty for all.
func chosenLetter(call *command.Call) (id string, err error) {
	switch id = call.Flags.String("id"); {
	case call.Flags.IsSet("id") && (call.Flags.Bool("all") || call.Flags.IsSet("name")):
		return "", command.Usagef("--id names one letter; leave out --all and --name")
	case id == "" && !call.Flags.Bool("all"):
		return "", command.Usagef("give --id for one letter, or --all")
	}
	return id, nil
}

func redrive(ctx context.Context, call *command.Call) error {
	one := func(id string) error {
		request := aboutLetters(call, http.MethodPost, id)
		request.Path += "/redrive"
		_, err := call.Platform.Do(ctx, request, nil)
		return err
	}
	id, err := chosenLetter(call)
	if err != nil {
		return err
	} else if id != "" {
		if err = one(id); err == nil {
			fmt.Fprintln(call.Out, countLetters(1), "queued again")
		}
		return err
	}
	// All are listed first, since one that fails again goes to the end of the list.
	letters, _, err := readLetters(ctx, call, math.MaxInt)
	if err != nil {
		return err
	}
	queued, refusals := 0, map[string]error{} // By function: one full queue holds up no other.
	defer func() { fmt.Fprintln(call.Out, countLetters(queued), "queued again") }()
	for _, letter := range letters {
		if refusals[letter.Function] != nil {
			continue
		}
		switch err := one(letter.ID); {
		case err == nil:
			queued++
		case apierrors.IsTooManyRequests(err):
			refusals[letter.Function] = err
		case !apierrors.IsNotFound(err):
			return err
		}
	}
	for _, refusal := range refusals {
		return fmt.Errorf("the rest stay dead letters: %w", refusal)
	}
	return nil
}

func purge(ctx context.Context, call *command.Call) error {
	id, err := chosenLetter(call)
	if err != nil {
		return err
	}
	request := aboutLetters(call, http.MethodDelete, id)
	if id == "" {
		request.Query.Set("all", "true")
	}
	var purged wire.Purged
	if _, err = call.Platform.Do(ctx, request, &purged); err == nil {
		fmt.Fprintln(call.Out, countLetters(purged.Letters), "purged")
	}
	return err
}

func countLetters(n int) string {
	if n == 1 {
		return "1 dead letter"
	}
	return strconv.Itoa(n) + " dead letters"
}
