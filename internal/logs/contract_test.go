package logs

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/logs/influxtest"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
)

// TestContract has all that must not depend on the database.
func TestContract(t *testing.T) {
	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		contract(t, func(t *testing.T) database { return sqliteAt(newPath(t)) })
	})
	t.Run("InfluxDB", func(t *testing.T) {
		t.Parallel()
		contract(t, func(t *testing.T) database { return influxAt(t, asAdmin(influxtest.Start(t).URL)) })
	})
}

func contract(t *testing.T, empty func(*testing.T) database) {
	for name, test := range map[string]func(*testing.T, *rig){
		"filters select":                       filtersSelect,
		"filters select from another process":  func(t *testing.T, r *rig) { r.apart(); filtersSelect(t, r) },
		"awkward text is only text":            awkwardTextIsOnlyText,
		"any text comes back":                  anyTextComesBack,
		"bad lines spoil no others":            badLinesSpoilNoOthers,
		"a line is stored once":                aLineIsStoredOnce,
		"lines of one time span pages":         linesOfOneTimeSpanPages,
		"request ids are found among many":     requestIDsAreFoundAmongMany,
		"a cursor keeps its time":              aCursorKeepsItsTime,
		"readings have no gaps or repeats":     readingsHaveNoGapsOrRepeats,
		"followers keep up with writers":       followersKeepUpWithWriters,
		"old lines expire":                     oldLinesExpire,
		"a flood loses its own lines, and why": aFloodLosesItsOwnLines,
	} {
		t.Run(name, func(t *testing.T) { test(t, newRig(t, empty(t))) })
	}
}

func filtersSelect(t *testing.T, r *rig) {
	testkit.Same(t, "an empty log", r.all(of("f")), nil)
	lines := []wire.LogLine{r.line("f", "a", "one"), r.line("f", "b", "two"), r.line("f", "a", "Three"), r.line("f", "b", ""), r.line("f", "c", "five")}
	lines[1].RequestID, lines[2].RequestID = "r", "r"
	lines[2].Stream, lines[2].Container, lines[2].Partial = wire.Stderr, "runtime", true
	lines[4].FunctionUID = "successor"
	elsewhere := r.line("f", "d", "elsewhere")
	elsewhere.Namespace, elsewhere.FunctionUID = "other", "other"
	r.append(lines[1], lines[3], r.line("g", "a", "one"), elsewhere)
	r.append(lines[4], lines[2], lines[0])

	uid := of("f").FunctionUID
	for _, c := range []struct {
		filter wire.LogFilter
		want   []int
	}{
		{of("f"), []int{0, 1, 2, 3}},
		{wire.LogFilter{Namespace: "default", Function: "f"}, []int{0, 1, 2, 3, 4}},
		{wire.LogFilter{FunctionUID: "successor", Namespace: "default", Function: "f"}, []int{4}},
		{wire.LogFilter{FunctionUID: uid, Instance: "b"}, []int{1, 3}},
		{wire.LogFilter{FunctionUID: uid, RequestID: "r"}, []int{1, 2}},
		{wire.LogFilter{FunctionUID: uid, Contains: "t"}, []int{1}},
		{wire.LogFilter{FunctionUID: uid, After: lines[1].Time}, []int{2, 3}},
		{wire.LogFilter{FunctionUID: uid, Instance: "a", RequestID: "r", Contains: "ee", After: lines[0].Time}, []int{2}},
		{wire.LogFilter{FunctionUID: uid, After: time.Date(1, 2, 3, 0, 0, 0, 0, time.UTC)}, []int{0, 1, 2, 3}},
		{wire.LogFilter{FunctionUID: uid, After: time.Date(12000, 1, 1, 0, 0, 0, 0, time.UTC)}, nil},
		{wire.LogFilter{FunctionUID: uid, Instance: "c"}, nil},
	} {
		var want []wire.LogLine
		var instances []string
		for _, i := range c.want {
			want, instances = append(want, lines[i]), append(instances, lines[i].Instance)
		}
		slices.Sort(instances)
		what := fmt.Sprintf("%+v", c.filter)
		testkit.Same(t, what, r.all(c.filter), want)
		testkit.Same(t, "the last two of "+what, r.read(wire.LogQuery{LogFilter: c.filter, Last: 2}), want[max(0, len(want)-2):])
		testkit.Same(t, "the instances of "+what, r.instances(c.filter), slices.Compact(instances))
	}
	if check := r.Check(t.Context()); !check.Healthy || !strings.Contains(check.Detail, r.store.DB.Kind()) {
		t.Errorf("the check is %+v", check)
	}
}

func awkwardTextIsOnlyText(t *testing.T, r *rig) {
	texts := []string{
		"plain", "pl_in", "pl%", "pl.*", "^[a-z]+$", "/plain/", "(", "'", `"`, "''", `' OR '1'='1`, `" OR "a"="a`, `'; DROP TABLE chunks; --`,
		`'; DROP MEASUREMENT "log"; --`, "a;b", "-- a", "/* a */", "# a", `\`, `\\`, `a\`, `a\\`, `\"`, `\'`, `a\n`, `a\,b`, `a\ b`, "a\nb", "a\n", "\n", "a\r\nb",
		"a\tb", "a\x00b", "a b", "a+b", "a%20b", " a ", "a,b=c d=1i 1", "x\" 1\nlog,funcuid=uid-f log=\"y", "$funcuid", "?1", "2026-01-02", "2026-01-02T03:04:05Z", "1", "true",
		"<é🙂\u2028>",
	}
	// Each text is once every name of a function of its own, and once in a function that has them all.
	var own, shared []wire.LogLine
	for _, text := range texts {
		line := r.line("f", text, text)
		line.RequestID = text
		shared = append(shared, line)
		line.FunctionUID, line.Namespace, line.Function, line.Container = k8stypes.UID(text), text, text, text
		own = append(own, line)
	}
	start := r.page(wire.LogQuery{LogFilter: of("f")}).Cursor
	r.append(slices.Concat(own, shared)...)
	r.restart()
	r.append(slices.Concat(own, shared)...)
	r.apart()

	testkit.Same(t, "all lines", r.all(of("f")), shared)
	testkit.Same(t, "all lines, followed", r.drain(of("f"), start), shared)
	testkit.Same(t, "the instances", r.instances(of("f")), slices.Sorted(slices.Values(texts)))
	uid := of("f").FunctionUID
	for i, text := range texts {
		what := fmt.Sprintf("%q as ", text)
		testkit.Same(t, what+"a UID", r.all(wire.LogFilter{FunctionUID: k8stypes.UID(text)}), own[i:i+1])
		testkit.Same(t, what+"a name", r.all(wire.LogFilter{Namespace: text, Function: text}), own[i:i+1])
		testkit.Same(t, what+"an instance", r.all(wire.LogFilter{FunctionUID: uid, Instance: text}), shared[i:i+1])
		testkit.Same(t, what+"a request id", r.all(wire.LogFilter{FunctionUID: uid, RequestID: text}), shared[i:i+1])
		testkit.Same(t, what+"a part of a line", r.all(wire.LogFilter{FunctionUID: uid, Contains: text}),
			slices.DeleteFunc(slices.Clone(shared), func(line wire.LogLine) bool { return !strings.Contains(line.Message, text) }))
	}
}

// anyTextComesBack tries all short strings of what the line protocol gives a meaning to.
func anyTextComesBack(t *testing.T, r *rig) {
	texts := []string{""}
	for i := 0; len(texts[i]) < 4; i++ {
		for _, c := range "\\\"\n ,=#" {
			texts = append(texts, texts[i]+string(c))
		}
	}
	var lines []wire.LogLine
	for i, text := range texts {
		line := r.line("f", "a", text)
		line.RequestID = texts[i*31%len(texts)]
		lines = append(lines, line)
	}
	lines = append(lines, r.line("f", "a", strings.Repeat(`\`, wire.MaxLogLine)), r.line("f", "a", strings.Repeat("\x01", wire.MaxLogLine)))
	r.append(lines...)
	testkit.Same(t, "the lines", r.all(of("f")), lines)
}

func badLinesSpoilNoOthers(t *testing.T, r *rig) {
	for _, function := range []string{"local", "remote"} {
		var lines []wire.LogLine
		for _, spoil := range []func(*wire.LogLine){
			func(l *wire.LogLine) { l.Time = time.Time{} },
			func(l *wire.LogLine) { l.Time = l.Time.AddDate(20000, 0, 0) },
			func(l *wire.LogLine) { l.Stream = "" },
			func(l *wire.LogLine) { l.Instance = strings.Repeat("i", 1<<16) },
			func(l *wire.LogLine) { l.Message = "a\xffb" },
			func(l *wire.LogLine) { l.Message = strings.Repeat("é", wire.MaxLogLine) },
			func(l *wire.LogLine) { l.RequestID = "\xff" },
		} {
			line := r.line(function, "a", "good")
			spoil(&line)
			lines = append(lines, line)
		}
		r.append(lines...)
		testkit.Same(t, function, messages(r.all(of(function))), []string{"a\uFFFDb", strings.Repeat("é", wire.MaxLogLine/2-3) + " [cut]", "good"})
		r.apart()
	}
}

func aLineIsStoredOnce(t *testing.T, r *rig) {
	lines := r.numbered("f", 0, 6, 1)
	// It has the instance and the stream of the others, but is not held to their order.
	lines[0].Container = "runtime"
	start := r.page(wire.LogQuery{LogFilter: of("f")}).Cursor
	r.append(lines[1:3]...)
	r.append(lines[1:4]...)
	r.restart()
	r.append(slices.Concat(lines, lines)...)
	testkit.Same(t, "the lines", r.all(of("f")), lines)
	testkit.Same(t, "the lines as they arrived", messages(r.drain(of("f"), start)), []string{"1", "2", "3", "0", "4", "5"})
}

func linesOfOneTimeSpanPages(t *testing.T, r *rig) {
	var lines []wire.LogLine
	line := r.line("f", "", "same")
	for i := range 20 {
		line.Instance = fmt.Sprint(i * 7 % 20)
		lines = append(lines, line)
	}
	r.append(lines...)
	r.store.pageLines = 3
	testkit.Same(t, "all", r.all(of("f")), lines)
	testkit.Same(t, "the last 11", r.read(wire.LogQuery{LogFilter: of("f"), Last: 11}), lines[9:])
}

func requestIDsAreFoundAmongMany(t *testing.T, r *rig) {
	start := r.page(wire.LogQuery{LogFilter: of("f")}).Cursor
	lines := r.numbered("f", 0, 40_000, 1)
	lines[39_000].RequestID = lines[5].RequestID
	r.append(lines...)
	filter := of("f")
	for id, want := range map[string][]string{"request-5": {"5", "39000"}, "request-20000": {"20000"}, "request-39999": {"39999"}, "request-": nil} {
		filter.RequestID = id
		testkit.Same(t, id, messages(r.all(filter)), want)
		testkit.Same(t, id+", followed", messages(r.drain(filter, start)), want)
	}
	testkit.Same(t, "the last lines", messages(r.read(wire.LogQuery{LogFilter: of("f"), Last: 2500})), messages(lines[37_500:]))
}

func aCursorKeepsItsTime(t *testing.T, r *rig) {
	late, since := r.line("f", "slow", "too old"), of("f")
	since.After = r.last
	cursor := r.page(wire.LogQuery{LogFilter: since}).Cursor
	r.append(late, r.line("f", "a", "new"))
	testkit.Same(t, "the lines", messages(r.drain(of("f"), cursor)), []string{"new"})
}

// follower is a reading, with what it should give.
type follower struct {
	query     wire.LogQuery
	got, want []wire.LogLine
}

func (f *follower) expect(lines []wire.LogLine) {
	for _, l := range lines {
		if q := f.query; l.FunctionUID == q.FunctionUID && (q.Instance == "" || l.Instance == q.Instance) &&
			(q.RequestID == "" || l.RequestID == q.RequestID) && strings.Contains(l.Message, q.Contains) && l.Time.After(q.After) {
			f.want = append(f.want, l)
		}
	}
}

// readingsHaveNoGapsOrRepeats mixes writes, repeated writes, restarts and readings. The instances'
// clocks are hours apart, so the order of arrival is far from that of time.
func readingsHaveNoGapsOrRepeats(t *testing.T, r *rig) {
	for seed := range uint64(3) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		functions := []string{fmt.Sprint("f", seed), fmt.Sprint("g", seed)}
		clocks := map[string]time.Time{"a": r.last.Add(-20 * time.Hour), "b": r.last.Add(-20 * time.Hour), "c": r.last}
		var stored []wire.LogLine
		var followers []*follower
		for range 150 {
			r.store.pageLines = 1 + random.IntN(12)
			switch action := random.IntN(20); {
			case action < 6:
				var batch []wire.LogLine
				for range 1 + random.IntN(3) {
					function, instance := pick(functions...), pick("a", "b", "c")
					for range 1 + random.IntN(6) {
						line := r.line(function, instance, fmt.Sprint(pick("red ", "blue "), len(stored)+len(batch)))
						clocks[instance] = clocks[instance].Add([]time.Duration{1, 400 * time.Millisecond, 3 * time.Minute}[random.IntN(3)])
						line.Time, line.RequestID = clocks[instance], pick("", "x", "y")
						batch = append(batch, line)
					}
				}
				// A write keeps the lines of a source together.
				source := func(l wire.LogLine) int {
					return slices.IndexFunc(batch, func(m wire.LogLine) bool { return m.Function == l.Function && m.Instance == l.Instance })
				}
				batch = slices.SortedStableFunc(slices.Values(batch), func(a, b wire.LogLine) int { return source(a) - source(b) })
				r.append(batch...)
				stored = append(stored, batch...)
				for _, f := range followers {
					f.expect(batch)
				}
			case action == 6:
				r.append(stored[random.IntN(len(stored)+1):]...)
			case action == 7:
				r.restart()
			case action < 10 || followers == nil:
				f := &follower{query: wire.LogQuery{LogFilter: of(pick(functions...)), Last: random.IntN(2) * random.IntN(30)}}
				f.query.Instance, f.query.RequestID, f.query.Contains = pick("", "", "a"), pick("", "", "x"), pick("", "", "red")
				if len(stored) > 0 && random.IntN(3) == 0 {
					f.query.After = stored[random.IntN(len(stored))].Time
				}
				f.expect(slices.SortedStableFunc(slices.Values(stored), func(a, b wire.LogLine) int { return a.Time.Compare(b.Time) }))
				if f.query.Last > 0 {
					f.want = f.want[max(0, len(f.want)-f.query.Last):]
				}
				page := r.page(f.query)
				f.got, f.query.Cursor, followers = append(f.got, page.Lines...), page.Cursor, append(followers, f)
			default:
				f := followers[random.IntN(len(followers))]
				page := r.page(f.query)
				f.got, f.query.Cursor = append(f.got, page.Lines...), page.Cursor
			}
		}
		r.store.pageLines = 25
		for _, f := range followers {
			testkit.Same(t, fmt.Sprintf("seed %d, %+v", seed, f.query), messages(append(f.got, r.drain(f.query.LogFilter, f.query.Cursor)...)), messages(f.want))
		}
	}
}

func followersKeepUpWithWriters(t *testing.T, r *rig) {
	const count = 300
	r.apart()
	query := wire.LogQuery{LogFilter: of("f"), Wait: time.Minute}
	query.Cursor = r.page(query).Cursor
	want, got := map[string][]wire.LogLine{}, map[string][]wire.LogLine{}
	var writers sync.WaitGroup
	defer writers.Wait()
	for _, instance := range []string{"a", "b", "c"} {
		lines := r.numbered("f", 0, count, 1)
		for i := range lines {
			lines[i].Instance = instance
		}
		want[instance] = lines
		writers.Go(func() {
			for batch := range slices.Chunk(lines, 10) {
				if err := r.Append(t.Context(), batch); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for left := count * len(want); left > 0; {
		page := r.page(query)
		if len(page.Lines) == 0 {
			t.Fatalf("a read that should wait came back empty, with %d lines to go", left)
		}
		for _, line := range page.Lines {
			got[line.Instance] = append(got[line.Instance], line)
		}
		left, query.Cursor = left-len(page.Lines), page.Cursor
	}
	testkit.Same(t, "the lines", got, want)
	query.Wait = time.Millisecond
	testkit.Same(t, "the lines after the last", len(r.page(query).Lines), 0)
}

func oldLinesExpire(t *testing.T, r *rig) {
	behind := r.page(wire.LogQuery{LogFilter: of("f")}).Cursor
	old := r.line("f", "gone", "old")
	r.append(old)
	r.ahead.Add(int64(20 * time.Hour))
	r.last = r.last.Add(20 * time.Hour)
	r.append(r.line("f", "a", "new"))
	r.ahead.Add(int64(5 * time.Hour))

	testkit.Same(t, "the lines", messages(r.all(of("f"))), []string{"new"})
	testkit.Same(t, "the instances", r.instances(of("f")), []string{"a"})
	r.store.tidy(t.Context())
	r.append(old)
	testkit.Same(t, "the lines of a reading that fell behind", messages(r.drain(of("f"), behind)),
		[]string{"lines may be missing here: this reading fell behind, and lines are kept for 24h0m0s", "new"})

	r.limits.Age *= 10
	r.restart()
	testkit.Same(t, "the lines that the database still has", messages(r.all(of("f"))), []string{"new"})
}

func aFloodLosesItsOwnLines(t *testing.T, r *rig) {
	const count, size = 3000, 1000
	r.limits.Size = 1 << 20
	r.restart()
	behind := r.page(wire.LogQuery{LogFilter: of("flood")}).Cursor
	quiet, flood := r.numbered("quiet", 0, 100, size), r.numbered("flood", 0, count, size)
	for i := range 100 {
		flood[i].Instance = `first\`
	}
	r.append(quiet...)
	r.append(flood[:count/2]...)
	r.restart()
	r.append(flood...)
	r.restart()
	r.append(flood[:200]...)

	testkit.Same(t, "the quiet function's lines", r.all(of("quiet")), quiet)
	got := r.all(of("flood"))
	kept := len(got) - 1
	if bytes := int64((kept + len(quiet)) * size); bytes > r.limits.Size || bytes < r.limits.Size/2 {
		t.Fatalf("%d bytes of text are kept, with a limit of %d", bytes, r.limits.Size)
	}
	testkit.Same(t, "the flood's lines", got[1:], flood[count-kept:])
	testkit.Same(t, "the note", string(got[0].Stream)+": "+got[0].Message,
		fmt.Sprintf("platform: %d earlier lines were removed to keep the log store within its size limit", count-kept))
	testkit.Same(t, "its last line, which needs no note", r.read(wire.LogQuery{LogFilter: of("flood"), Last: 1}), flood[count-1:])
	testkit.Same(t, "its instances", r.instances(of("flood")), []string{"a"})
	testkit.Same(t, "the lines of a reading that fell behind", messages(r.drain(of("flood"), behind)), append([]string{
		"lines may be missing here: this reading fell behind, and lines were removed to keep the log store within its size limit"}, messages(got[1:])...))
}
