package bundle

import (
	"context"
	"fmt"

	"example.com/fission-bundle/internal/reload"
	"example.com/fission-bundle/internal/tokens"
)

// wireTokens reads the credentials, and adds the stage that follows them and all other files that reload.
// The data directory, which it locks if the process owns it, supplies those that no file was given for.
func (b *bundle) wireTokens(context.Context) (err error) {
	b.addInstant("reloading", func(ctx context.Context) error {
		reload.Follow(ctx, b.Log, b.followed...)
		return nil
	})
	roleFile, adminFile := b.TokenFile, b.AdminTokenFile
	if b.ownsDataDir() {
		err = b.takeDataDir()
		if err == nil && roleFile == "" {
			roleFile, err = b.dir.RoleTokenFile()
		}
		if err == nil && adminFile == "" {
			adminFile, err = b.dir.AdminTokenFile()
		}
		if err != nil {
			return err
		}
	}
	if b.roleToken, err = b.followTokens(roleFile); err != nil {
		return fmt.Errorf("--token-file: %w", err)
	}
	if adminFile != "" {
		if b.adminToken, err = b.followTokens(adminFile); err != nil {
			return fmt.Errorf("--admin-token-file: %w", err)
		}
	}
	return nil
}

func (b *bundle) takeDataDir() error {
	unlock, err := b.dir.LockStore()
	if err != nil {
		return err
	}
	b.atExit(unlock)
	b.announcement = &announcement{dir: b.dir}
	return b.dir.Withdraw() // A bundle that was killed leaves connection.json behind.
}

func (b *bundle) followTokens(path string) (*tokens.Ring, error) {
	ring := tokens.Of()
	return ring, b.follow(func(contents [][]byte) error {
		all, err := tokens.Parse(contents[0])
		if err == nil {
			ring.Replace(all)
			b.reannounce()
		}
		return err
	}, path)
}

// follow applies the contents of files now, and whenever they change.
func (b *bundle) follow(apply func(contents [][]byte) error, paths ...string) error {
	files, err := reload.Load(apply, paths...)
	b.followed = append(b.followed, files)
	return err
}
