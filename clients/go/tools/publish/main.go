// Publish adds a module to a folder that GOPROXY can name, and prints it as PATH@VERSION.
//
// Usage:
//
//	publish MODULE_FOLDER PROXY_FOLDER
package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/sumdb/dirhash"
	"golang.org/x/mod/zip"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: publish MODULE_FOLDER PROXY_FOLDER")
	}
	published, err := publish(os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(published)
}

func publish(source, proxy string) (module.Version, error) {
	goMod, err := os.ReadFile(filepath.Join(source, "go.mod"))
	if err != nil {
		return module.Version{}, err
	}
	contents, err := dirhash.HashDir(source, "", dirhash.Hash1)
	if err != nil {
		return module.Version{}, err
	}
	// Go caches a version for ever, so other contents must have another one.
	version := fmt.Sprintf("v0.0.0-h%.12x", contents[len("h1:"):])
	published := module.Version{Path: modfile.ModulePath(goMod), Version: version}

	var archive bytes.Buffer
	if err := zip.CreateFromDir(&archive, published, source); err != nil {
		return module.Version{}, err
	}
	stem := filepath.Join(proxy, published.Path, "@v", version)
	return published, errors.Join(
		os.MkdirAll(filepath.Dir(stem), 0o777),
		os.WriteFile(stem+".info", fmt.Appendf(nil, `{"Version":%q}`, version), 0o666),
		os.WriteFile(stem+".mod", goMod, 0o666),
		os.WriteFile(stem+".zip", archive.Bytes(), 0o666),
	)
}
