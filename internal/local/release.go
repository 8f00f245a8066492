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
	"runtime"
	"strings"
)

// releaseArchives names llama.cpp's archive for each platform.
var releaseArchives = map[string]string{
	"linux/amd64": "ubuntu-x64.tar.gz", "linux/arm64": "ubuntu-arm64.tar.gz",
	"darwin/amd64": "macos-x64.tar.gz", "darwin/arm64": "macos-arm64.tar.gz",
	"windows/amd64": "win-cpu-x64.zip", "windows/arm64": "win-cpu-arm64.zip",
}

// installRelease unpacks llama.cpp's own archive into dir, after checking it
// against the digest that the release lists.
func (c Cache) installRelease(ctx context.Context, dir string) error {
	url := cmp.Or(os.Getenv("HONE_LLAMA_RELEASE"), "https://api.github.com/repos/ggml-org/llama.cpp/releases/tags/b"+engineBuild)
	var release struct {
		Assets []struct {
			Name, Digest string
			Size         int64
			URL          string `json:"browser_download_url"`
		}
	}
	if err := getJSON(ctx, url, "", &release); err != nil {
		return err
	}
	name := "llama-b" + engineBuild + "-bin-" + releaseArchives[runtime.GOOS+"/"+runtime.GOARCH]
	for _, asset := range release.Assets {
		sum, verifiable := strings.CutPrefix(asset.Digest, "sha256:")
		if asset.Name != name || !verifiable {
			continue
		}
		archive := filepath.Join(dir, name)
		if err := c.download(ctx, remoteFile{name: name, url: asset.URL, size: asset.Size, sha256: sum}, archive); err != nil {
			return err
		}
		defer os.Remove(archive)
		if err := unpack(archive, filepath.Join(dir, "files")); err != nil {
			return err
		}
		_, err := findServer(dir)
		return err
	}
	return fmt.Errorf("the release has no %s with a checksum", name)
}

func unpack(archive, dir string) error {
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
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
