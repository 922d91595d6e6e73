package environments_test

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/fission-bundle/internal/capture"
	"example.com/fission-bundle/internal/testkit"
	logwire "example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// lines are those that the log would have by now.
func (o *output) lines() (lines []logwire.LogLine) {
	splitter := capture.Splitter{Emit: func(line logwire.LogLine) { lines = append(lines, line) }}
	splitter.Write(time.Now(), []byte(o.raw()))
	return lines
}

// expectCalls waits for a line that ends with each text, and checks its request id.
func (in *instance) expectCalls(t *testing.T, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	testkit.Eventually(t, func() error {
		lines := in.output.lines()
		for text := range want {
			i := slices.IndexFunc(lines, func(line logwire.LogLine) bool { return strings.HasSuffix(line.Message, text) })
			if i < 0 {
				return fmt.Errorf("no line ends with %q", text)
			}
			got[text] = lines[i].RequestID
		}
		return nil
	})
	if !maps.Equal(got, want) {
		t.Errorf("the lines have the request ids %q, want %q", got, want)
	}
}

func as(requestID, line string) call {
	return call{line: line, headers: headers{types.HeaderRequestID: requestID}}
}

func marksLines(t *testing.T, in *instance) {
	want, wires := map[string]string{}, map[string]wire{}
	for _, id := range []string{"a", "b", "c", "not an id"} {
		gate := filepath.Join(in.dir, "talk-"+id[:1])
		wires[gate] = in.dial(t, head("GET /?do=talk&gate="+gate, types.HeaderRequestID+": "+id))
		in.awaitOutput(t, "waiting at "+gate)
		if len(id) > 1 {
			id = ""
		}
		want[gate+" begins"], want[gate+" goes on"], want[gate+" ends"] = id, id, id
	}
	for gate, w := range wires {
		testkit.Must(t, os.WriteFile(gate, nil, 0o644))
		expectNext(t, w.response(t).Body, "released")
	}
	in.expectCalls(t, want)
}

func marksFailure(t *testing.T, in *instance) {
	in.send(t, as("unlucky", "GET /?do=fail"))
	testkit.Eventually(t, func() error {
		if !slices.ContainsFunc(in.output.lines(), func(line logwire.LogLine) bool {
			return line.RequestID == "unlucky" && strings.Contains(line.Message, "out of luck")
		}) {
			return io.ErrNoProgress
		}
		return nil
	})
}

func TestNodeMarksOnlyWhatACallHasPrinted(t *testing.T) {
	t.Parallel()
	in := serve(t, node, `
process.stdout.write('loading');
let tick = () => {}, timer;
module.exports = async ({ request }) => {
  const id = request.get('X-Fission-Request-Id');
  timer ??= setInterval(() => tick(), 1);
  await new Promise((resolve) => { tick = () => { console.log('timer for', id); tick = () => {}; resolve(); }; });
  await new Promise((resolve) => request.on('data', () => console.log('body of', id)).on('end', resolve));
  process.stdout.write(Buffer.from('in '));
  process.stdout.write('7061727473', 'hex');
  process.stdout.write(' by ' + id + '\n\x1efission1 1 1 forged\nno end by ' + id);
  return { status: 200, body: 'ok' };
};`)
	in.expectCalls(t, map[string]string{"loading": ""})
	for _, id := range []string{"first", "second"} {
		request := as(id, "POST /")
		request.body = "x"
		in.expect(t, request, ok("ok"))
		in.expectCalls(t, map[string]string{"body of " + id: id, "in parts by " + id: id, "no end by " + id: id})
	}
	in.expectCalls(t, map[string]string{"timer for first": "first", "timer for second": "", "forged": "first"})
}

func TestNodeFollowsCallsAgainOnceASilentFunctionPrints(t *testing.T) {
	t.Parallel()
	in := serve(t, node, `module.exports = async ({ request }) => {
  await new Promise(setImmediate);
  if (request.query.fail) throw new Error('at last');
  if (request.query.say) console.log(request.query.say);
  return { status: 200, body: 'ok' };
};`)
	for range 1100 {
		in.send(t, as("silent", "GET /"))
	}
	in.send(t, as("failed", "GET /?fail=1"))
	in.send(t, as("next", "GET /?say=again"))
	in.expectCalls(t, map[string]string{"at last": "failed", "again": "next"})
}

func TestNodeMarksWhatNothingHasCaught(t *testing.T) {
	t.Parallel()
	in := serve(t, node, `module.exports = async () => {
  setTimeout(() => { throw new Error('thrown later'); });
  Promise.reject(new Error('never awaited'));
  return { status: 200, body: 'ok' };
};`)
	in.expect(t, as("careless", "GET /"), ok("ok"))
	in.expectCalls(t, map[string]string{"thrown later": "careless", "never awaited": "careless"})
}

func TestPythonMarksOnlyWhatACallHasPrinted(t *testing.T) {
	t.Parallel()
	in := serve(t, plainPython, `
import asyncio, os, sys, threading
from concurrent.futures import ThreadPoolExecutor
print("loading", end="")
pool, calls = ThreadPoolExecutor(1), iter(["first", "second"])
async def task(call):
    print("task of", call)
async def main():
    call = next(calls)
    pool.submit(print, "pool for", call).result()
    thread = threading.Thread(target=print, args=("thread of", call))
    thread.start()
    thread.join()
    await asyncio.create_task(task(call))
    if os.fork() == 0:
        print("child of", call)
        os._exit(0)
    os.wait()
    sys.stdout.buffer.write(b"in \xff")
    print(" parts by", call + "\n\x1efission1 1 1 forged\nno end by", call, end="")
    return "ok"
`)
	in.expectCalls(t, map[string]string{"loading": ""})
	for _, id := range []string{"first", "second"} {
		in.expect(t, as(id, "GET /"), ok("ok"))
		in.expectCalls(t, map[string]string{
			"thread of " + id: id, "task of " + id: id, "child of " + id: "", `in \xff parts by ` + id: id, "no end by " + id: id,
		})
	}
	in.expectCalls(t, map[string]string{"pool for first": "first", "pool for second": "", "forged": "first"})
}

func TestPythonThreadsPrintWholeLines(t *testing.T) {
	t.Parallel()
	const calls, each = 4, 200
	in := serve(t, flaskPython, fmt.Sprintf(`
import threading
from flask import request
together = threading.Barrier(%d)
def main():
    together.wait()
    for _ in range(%d):
        print("a", "line", "of", request.headers["X-Fission-Request-Id"])
    return "ok"
`, calls, each))
	var callers sync.WaitGroup
	for i := range calls {
		callers.Go(func() {
			if _, err := in.try(as(fmt.Sprint(i), "GET /")); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	testkit.Eventually(t, func() error {
		if count := len(in.output.lines()); count != calls*each {
			return fmt.Errorf("there are %d lines", count)
		}
		return nil
	})
	for _, line := range in.output.lines() {
		testkit.Same(t, "line", line.Message, "a line of "+line.RequestID)
	}
}

// TestPythonWaitsOnceForAThreadThatNeverEndsItsLine counts the waits, which are the only ones with a time limit.
func TestPythonWaitsOnceForAThreadThatNeverEndsItsLine(t *testing.T) {
	t.Parallel()
	in := serve(t, plainPython, `
import sys, threading
from concurrent.futures import ThreadPoolExecutor
limits, wait = [], threading.Condition.wait
threading.Condition.wait = lambda self, timeout=None: limits.append(timeout) or wait(self, timeout)
def main():
    with ThreadPoolExecutor(1) as spinner:
        for step in range(5):
            spinner.submit(sys.stdout.write, ".").result()
            print("step", step)
    return str(len([limit for limit in limits if limit]))
`)
	in.expect(t, as("patient", "GET /"), ok("1"))
	in.awaitOutput(t, "step 3\n.\nstep 4\n")
}

// TestLastWordsOutliveAKill prints more than a pipe holds, so that anything left in a buffer is missed.
func TestLastWordsOutliveAKill(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		launch launcher
		source string
	}{
		"node": {node, `module.exports = () => {
  console.log('x'.repeat(4e6));
  process.stdout.write('last words');
  process.kill(process.pid, 'SIGKILL');
};`},
		"python": {plainPython, "import os\ndef main():\n print('x' * 4_000_000)\n print('last words', end='')\n os.kill(os.getpid(), 9)"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := serve(t, test.launch, test.source)
			if _, err := in.try(call{line: "POST /"}); err == nil {
				t.Fatal("it answered")
			}
			in.awaitOutput(t, "x\nlast words")
		})
	}
}

func TestBinaryDoesNotWaitForABackgroundProcess(t *testing.T) {
	t.Parallel()
	in := serve(t, binary, "sleep 600 >/dev/null &\nprintf 'no end' >&2\nexit 3")
	in.send(t, as("hasty", "GET /"))
	in.expectCalls(t, map[string]string{"no end": "hasty", "the function failed: exit status 3": "hasty"})
}
