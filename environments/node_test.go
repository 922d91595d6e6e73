package environments_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

const internalError = "Internal server error"

func postBody(contentType, body string) call {
	return call{line: "POST /body", headers: headers{"Content-Type": contentType}, body: body}
}

func postGzip(t *testing.T, text string) call {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err := writer.Write([]byte(text))
	testkit.Must(t, err)
	testkit.Must(t, writer.Close())
	c := postBody("text/plain", compressed.String())
	c.headers["Content-Encoding"] = "gzip"
	return c
}

func typed(status int, body, contentType string) answer {
	return answer{status, body, headers{"Content-Type": contentType}}
}

func TestNodeRequest(t *testing.T) {
	t.Parallel()
	in := serve(t, node, fixture(t, "express.js"), "BODY_PARSER_LIMIT=1kb")
	large := strings.Repeat("x", 1025)
	chunked := postBody("text/plain", strings.Repeat(large, 4096))
	chunked.chunked = true
	tooLarge := answer{status: 413, body: "the request body is larger than 1024 bytes: raise BODY_PARSER_LIMIT to accept it"}

	in.expectAll(t, []exchange{
		{"no body", get("/body"), ok(`{"body":{}}`)},
		{"JSON", postBody("Application/JSON; charset=UTF-8", `{ "a": 1 }`), ok(`{"body":{"a":1},"raw":10}`)},
		{"empty JSON", postBody("application/json", ""), ok(`{"body":{},"raw":0}`)},
		{"form", postBody("application/x-www-form-urlencoded", "a[b]=c+d"), ok(`{"body":{"a":{"b":"c d"}},"raw":8}`)},
		{"Latin-1 text", postBody("text/csv; charset=iso-8859-1", "\xe9"), ok(`{"body":"é","raw":1}`)},
		{"bytes", postBody("application/octet-stream", "A"), ok(`{"body":{"type":"Buffer","data":[65]},"raw":1}`)},
		{"other type", postBody("image/png", large), ok(`{"body":{}}`)},
		{"unknown charset", postBody("text/plain; charset=x", "a"), answer{status: 415, body: `unsupported charset "x"`}},
		{"too large", postBody("text/plain", large), tooLarge},
		{"too large in chunks", chunked, tooLarge},
		{"too large once expanded", postGzip(t, large), tooLarge},
		{"repeated names", get("/query?a=1&a=2&b&c=%"), ok(`{"a":["1","2"],"b":"","c":"%"}`)},
		{"arrays", get("/query?a[]=1&b[1]=y&b[0]=x&c[0][d]=e&f[99]=g"), ok(`{"a":["1"],"b":["x","y"],"c":[{"d":"e"}],"f":{"99":"g"}}`)},
		{"depth", get("/query?a[b][c][d][e][f][g][h]=1"), ok(`{"a":{"b":{"c":{"d":{"e":{"f":{"[g][h]":"1"}}}}}}}`)},
		{"prototype", get("/query?__proto__[a]=1&b[__proto__][c]=2&constructor[prototype][d]=3"), ok(`{"constructor":{"prototype":{"d":"3"}}}`)},
		{"caller", call{line: "GET /caller?a", headers: headers{
			"X-Forwarded-For": "192.0.2.1, 192.0.2.2", "X-Forwarded-Host": "example.com:8443",
			"X-Forwarded-Proto": "https", "X-Fission-Params-Id": "7",
		}}, ok(`["192.0.2.1","example.com","https","/caller","/caller?a",{"id":"7"}]`)},
		{"negotiation", call{line: "POST /negotiate", body: "a", headers: headers{
			"Content-Type": "text/plain", "Accept": "text/html;q=0.5, */*",
		}}, ok(`[false,"text/plain","json","text/html;q=0.5, */*"]`)},
	})
	expectContains(t, in.send(t, postGzip(t, "squeezed")).body, `"body":"squeezed"`)
	if got := in.send(t, postBody("application/json", "{")); got.status != 400 || !strings.Contains(got.body, "not valid JSON") {
		t.Errorf("bad JSON gave %d %q", got.status, got.body)
	}
}

func TestNodeReply(t *testing.T) {
	t.Parallel()
	in := start(t, node, files{"code/a.js": fixture(t, "express.js"), "code/a.css": "b{}", "code/.env": "x", "x": "x"})
	in.mustLoad(t, "a")
	in.expectAll(t, []exchange{
		{"text", get("/text"), typed(200, "é", "text/html; charset=utf-8")},
		{"object", get("/query"), typed(200, "{}", "application/json; charset=utf-8")},
		{"buffer", get("/buffer"), typed(200, "raw", "application/octet-stream")},
		{"headers", get("/headers"), answer{201, "a", headers{"Content-Type": "text/csv; charset=utf-8", "X-List": "1 | 2"}}},
		{"no content", get("/empty"), typed(204, "", "")},
		{"web stream", get("/web-stream"), ok("web")},
		{"stream that fails at once", get("/bad-stream"), answer{status: 500, body: internalError}},
		{"bad status", get("/bad-status"), answer{status: 500, body: internalError}},
		{"stray rejection", get("/stray-rejection"), ok("fine")},
		{"answer after returning", get("/later"), typed(202, "<a/>", "application/xml")},
		{"returned response", get("/piped"), ok("piped")},
		{"sendStatus", get("/send-status"), answer{404, "Not Found", headers{"X-List": "1 | 2"}}},
		{"redirect", get("/redirect"), answer{301, "Moved Permanently. Redirecting to /a%20b%20%C3%A9", headers{"Location": "/a%20b%20%C3%A9"}}},
		{"cookies", get("/cookies"), answer{200, "null", headers{
			"Set-Cookie": "a=b%20c; Path=/; HttpOnly; SameSite=Lax | d=; Path=/; Expires=Thu, 01 Jan 1970 00:00:00 GMT",
		}}},
		{"file", get("/file?name=a.css"), typed(200, "b{}", "text/css; charset=utf-8")},
		{"missing file", get("/file?name=b.css"), answer{status: 404, body: "Not Found"}},
		{"hidden file", get("/file?name=.env"), answer{status: 404, body: "Not Found"}},
		{"file outside the root", get("/file?name=../x"), answer{status: 403, body: "Forbidden"}},
	})
	in.awaitOutput(t, "Error: stray")
}

func TestNodeDropsTheRestOfABody(t *testing.T) {
	t.Parallel()
	in := serve(t, node, fixture(t, "express.js"))
	w := in.dial(t, head("POST /peek", fmt.Sprint("Content-Length: ", largeBodyBytes))+strings.Repeat("x", largeBodyBytes))
	expectNext(t, w.response(t).Body, "x")
	w.write(t, head("GET /buffer"))
	expectNext(t, w.response(t).Body, "raw")
}

func TestNodeCallbackStyle(t *testing.T) {
	t.Parallel()
	in := serve(t, node, `module.exports = ({request}, callback) => {
		if (request.path === "/throw") throw new Error("at once");
		setTimeout(() => {
			if (request.path === "/throw-later") throw new Error("later");
			callback(201, {a: 1}, {"X-A": "b"});
		});
	}`)
	in.expectAll(t, []exchange{
		{"throw", get("/throw"), answer{status: 500, body: internalError}},
		{"throw in a timer", get("/throw-later"), answer{status: 500, body: internalError}},
		{"callback", get("/"), answer{201, `{"a":1}`, headers{"X-A": "b"}}},
	})
}

func TestNodeLearnsThatTheCallerLeft(t *testing.T) {
	t.Parallel()
	in := serve(t, node, fixture(t, "express.js"))
	w := in.dial(t, head("GET /abandoned"))
	in.awaitOutput(t, "listening")
	testkit.Must(t, w.conn.CloseWrite())
	if reply := w.rest(t); reply != "" {
		t.Errorf("got %q", reply)
	}
	in.awaitOutput(t, "request aborted\nresponse closed\n")
}
