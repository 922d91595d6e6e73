package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

func testVersionsShown(t *testing.T, browser chromium, p *platform) {
	address := p.deployShowcase("revised")
	p.fission("fn", "update", "--name", "revised", "--env-var", "WORD=tea")
	p.fission("alias", "create", "--name", "trial", "--function", "revised", "--version", "1", "--weight", "90", "--secondary-version", "2")
	p.fission("route", "create", "--function", "revised", "--function-alias", "trial", "--url", "/trial")
	broken := filepath.Join(t.TempDir(), "broken.js")
	testkit.Must(t, os.WriteFile(broken, []byte("throw new Error('no database "+markup+"');"), 0o600))
	if p.Command("fn", "update", "--name", "revised", "--code", broken).Run() == nil {
		t.Fatal("code that cannot load was accepted")
	}
	testkit.Must(t, get(address).err)

	b := p.functionTab(t, browser, "revised")
	b.sees("#state", "degraded")
	b.sees("#about", "v2 (update failed)", "trial: v1 90%, v2 10%", "not the one serving", "no database "+markup)
	b.sees("#triggers", "through alias trial")
	b.sees("#instances", "v2")
	b.wantNoMarkup()
	b.eval("location.hash = '#/?filter=revised'")
	b.sees(`tr[data-key="default/revised"]`, "degraded", "v2 (update failed)")
}
