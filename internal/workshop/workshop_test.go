package workshop

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

func sourceOf(t *testing.T, name, content string) types.Archive {
	var out bytes.Buffer
	zipped := zip.NewWriter(&out)
	header := &zip.FileHeader{Name: name}
	header.SetMode(0o644)
	w, err := zipped.CreateHeader(header)
	testkit.Must(t, err)
	fmt.Fprint(w, content)
	testkit.Must(t, zipped.Close())
	return types.Archive{Literal: out.Bytes()}
}

func TestAWrappedSourceIsBuiltInsideAndWrappedAgain(t *testing.T) {
	source, output := filepath.Join(t.TempDir(), "source"), filepath.Join(t.TempDir(), "output")
	wrapper, err := LayOut(t.Context(), sourceOf(t, "app/build.sh", "#!/bin/sh\ncp -r . $1; ln -s build.sh $1/link; mkfifo $1/pipe"), source, []string{"./build.sh"})
	testkit.Must(t, err)
	build := exec.Command("./build.sh", output)
	build.Dir = source
	testkit.Must(t, build.Run())

	deployment, err := Collect(output, wrapper)
	testkit.Must(t, err)
	defer deployment.Close()
	content, err := io.ReadAll(deployment)
	testkit.Must(t, err)
	zipped, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	testkit.Must(t, err)
	var got []string
	for _, file := range zipped.File {
		got = append(got, fmt.Sprint(file.Name, " ", file.Mode()))
	}
	testkit.Same(t, "the deployment", got, []string{"app/build.sh -rwxr-xr-x", "app/link Lrwxrwxrwx"})
}

func TestAFolderNamedAsTheCommandIsStillAWrapper(t *testing.T) {
	wrapper, err := LayOut(t.Context(), sourceOf(t, "build/package.json", "{}"), filepath.Join(t.TempDir(), "source"), []string{"build"})
	testkit.Must(t, err)
	testkit.Same(t, "the wrapper", wrapper, "build")
}

func TestACommandThatCannotRunSaysWhy(t *testing.T) {
	for want, source := range map[string]types.Archive{
		"has no ./build.sh": sourceOf(t, "other.sh", "#!/bin/sh\n"),
		"Windows line ends": sourceOf(t, "build.sh", "#!/bin/sh\r\n"),
		"which is one file": {Literal: []byte("plain")},
	} {
		if _, err := LayOut(t.Context(), source, filepath.Join(t.TempDir(), "source"), []string{"./build.sh"}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

func TestOutputThatIsOfNoUse(t *testing.T) {
	private := filepath.Join(t.TempDir(), "private")
	testkit.Must(t, os.WriteFile(private, []byte("not the build's"), 0o600))
	for script, want := range map[string]string{
		"true":                                   "wrote nothing",
		"touch $1":                               "wrote nothing",
		"mkdir -p $1/empty":                      "wrote nothing",
		"ln -s $2 $1":                            "do not link it",
		"mkdir $1; echo >$1/a; ln -s $2 $1/link": "outside the package",
	} {
		output := filepath.Join(t.TempDir(), "output")
		testkit.Must(t, exec.Command("sh", "-c", script, "sh", output, private).Run())
		if _, err := Collect(output, ""); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got error %v, want one with %q", script, err, want)
		}
	}
}
