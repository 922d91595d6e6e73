package environments_test

import (
	"strings"
	"testing"
)

func TestNodeLoadsDuringItsWarmUp(t *testing.T) {
	t.Parallel()
	const source = `module.exports = async ({ request }) => {
  await new Promise(setImmediate);
  console.log('called at', request.path);
  return { status: 200, body: 'real' };
};`
	for _, step := range []string{"warm-up-function.js", "warm-up-function.mjs"} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			in := start(t, node, files{"code": source}, "NODE_DEBUG=module,esm")
			in.awaitOutput(t, step)
			in.mustLoad(t, "")
			in.expect(t, as("first", "GET /a"), ok("real"))
			in.expectCalls(t, map[string]string{"called at /a": "first"})
		})
	}
}

func TestPythonKeepsNothingOfItsWarmUp(t *testing.T) {
	t.Parallel()
	const spy = `import os, sys
sys.addaudithook(lambda event, args: event == "open" and "warm_up" in str(args[0]) and os.write(1, b"warming up\n"))`
	// Flask refuses a hook once the application has served a request.
	const source = `import flask, sys
flask.current_app.before_request(lambda: print("hooked"))
def main():
    return [name for name, module in sys.modules.items() if "warm_up" in str(vars(module).get("__file__"))]`
	spyDir := t.TempDir()
	files{"sitecustomize.py": spy}.write(t, spyDir)
	in := start(t, flaskPython, files{"code/main.py": source}, "PYTHONPATH="+spyDir)
	in.awaitOutput(t, "warming up")
	in.mustLoad(t, "")
	in.expect(t, as("first", "GET /"), ok("[]"))
	in.expectCalls(t, map[string]string{"hooked": "first"})
	if printed := in.output.String(); strings.Contains(printed, "Traceback") {
		t.Errorf("the warm-up has failed:\n%s", printed)
	}
}
