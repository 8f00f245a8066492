package activity

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/hone/hone/internal/store"
)

// Folder holds the spec that a learning which was started on a page has written.
func Folder(home, id string) string { return filepath.Join(home, "learned", id) }

// Removing calls remove, and then deletes the folders of the activities that it took.
func Removing(ctx context.Context, s *store.Store, home string, remove func() error) error {
	isGone := func(folder os.DirEntry) bool {
		_, err := s.Activity(ctx, folder.Name())
		return errors.Is(err, store.ErrNoActivity)
	}
	folders, _ := os.ReadDir(Folder(home, ""))   // There may be none.
	folders = slices.DeleteFunc(folders, isGone) // Those are another store's.
	err := remove()
	for _, folder := range folders {
		if isGone(folder) {
			err = errors.Join(err, os.RemoveAll(Folder(home, folder.Name())))
		}
	}
	return err
}
