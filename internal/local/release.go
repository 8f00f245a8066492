package local

import (
	"archive/tar"
	"archive/zip"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// installRelease unpacks archives of llama.cpp's own release into dir, after
// checking them against the digests that the release lists.
func (c Cache) installRelease(ctx context.Context, dir string, archives []string) error {
	url := cmp.Or(os.Getenv("HONE_LLAMA_RELEASE"), "https://api.github.com/repos/ggml-org/llama.cpp/releases/tags/b"+engineBuild)
	var release struct {
		Assets []struct {
			Name, Digest string
			Size         int64
			URL          string `json:"browser_download_url"`
		}
	}
	// A network that drops the request should not hold up the other sources for long.
	listing, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	if _, err := getJSON(listing, url, "", &release); err != nil {
		return err
	}
	offered := map[string]remoteFile{}
	for _, asset := range release.Assets {
		if sum, ok := strings.CutPrefix(asset.Digest, "sha256:"); ok {
			offered[asset.Name] = remoteFile{name: asset.Name, url: asset.URL, size: asset.Size, sha256: sum}
		}
	}
	files := filepath.Join(dir, "files")
	if err := errors.Join(os.RemoveAll(files), os.MkdirAll(files, 0o755)); err != nil {
		return err
	}
	for _, name := range archives {
		f, ok := offered[name]
		if !ok {
			return fmt.Errorf("the release has no %s with a checksum", name)
		}
		archive := filepath.Join(dir, name)
		if err := download(ctx, f, archive, c.meter("downloading "+name, f)); err != nil {
			return err
		}
		if err := errors.Join(unpack(archive, files), os.Remove(archive)); err != nil {
			return err
		}
	}
	return nil
}

func unpack(archive, dir string) error {
	if strings.HasSuffix(archive, ".zip") {
		z, err := zip.OpenReader(archive)
		if err != nil {
			return err
		}
		defer z.Close()
		return os.CopyFS(dir, z)
	}
	f, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		return err
	}
	return untar(tar.NewReader(unzipped), dir)
}

func untar(archive *tar.Reader, dir string) error {
	root, err := os.OpenRoot(dir) // no entry can leave it
	if err != nil {
		return err
	}
	defer root.Close()
	for {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := root.MkdirAll(filepath.Dir(filepath.Clean(entry.Name)), 0o755); err != nil {
			return err
		}
		switch entry.Typeflag {
		case tar.TypeSymlink:
			err = root.Symlink(entry.Linkname, entry.Name)
		case tar.TypeReg:
			var data []byte
			if data, err = io.ReadAll(archive); err == nil {
				err = root.WriteFile(entry.Name, data, entry.FileInfo().Mode().Perm())
			}
		}
		if err != nil {
			return err
		}
	}
}
