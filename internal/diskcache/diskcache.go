// Package diskcache keeps, between processes, results that are slow to compute.
//
// It is never more than a shortcut: whatever goes wrong with the disk, Get misses
// and Put does nothing. Processes share a directory without locks, because an entry
// appears by a rename and carries its own checksum.
package diskcache

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Cache is a directory of entries. A nil *Cache holds nothing.
type Cache struct {
	dir        string
	shardLimit int64
}

// shards divide the limit, so that Put has only a few files to weigh. An entry's
// shard is its first hex digit.
const shards = 16

// New returns the cache in dir, which is made when first needed. The entries that
// were used longest ago make way to keep it within limit bytes.
func New(dir string, limit int64) *Cache { return &Cache{dir, limit / shards} }

const suffix = ".weft"

func (c *Cache) path(key Key) string {
	name := hex.EncodeToString(key[:])
	return filepath.Join(c.dir, name[:1], name+suffix)
}

// checksum covers the key too, so that no file can pass for another.
func checksum(key Key, data []byte) []byte {
	h := sha256.New()
	h.Write(key[:])
	h.Write(data)
	return h.Sum(nil)
}

// Get returns exactly what some Put stored under key, or false.
func (c *Cache) Get(key Key) ([]byte, bool) {
	if c == nil {
		return nil, false
	}
	path := c.path(key)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > c.shardLimit {
		return nil, false
	}
	file, err := os.ReadFile(path)
	end := len(file) - sha256.Size
	if err != nil || end < 0 || !bytes.Equal(file[end:], checksum(key, file[:end])) {
		return nil, false
	}
	// Eviction needs only a rough age, which spares most hits a write.
	if now := time.Now(); now.Sub(info.ModTime()).Abs() > time.Hour {
		_ = os.Chtimes(path, now, now)
	}
	return file[:end:end], true
}

// Put stores data under key, in place of what was there. It leaves out data that
// would take over a sixteenth of the limit.
func (c *Cache) Put(key Key, data []byte) {
	if c == nil || footprint(int64(len(data)+sha256.Size)) > c.shardLimit {
		return
	}
	path := c.path(key)
	if write(path, slices.Concat(data, checksum(key, data))) == nil {
		c.trim(filepath.Split(path))
	}
}

// write does not sync: the checksum exposes what a power cut leaves.
func write(path string, contents []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "partial-*"+suffix)
	if err != nil {
		return err
	}
	_, err = file.Write(contents)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// footprint is the room that a file takes on a typical disk.
func footprint(size int64) int64 {
	const block = 4096
	return (size + block - 1) / block * block
}

// trim removes a shard's oldest files, other than keep, until it fits. What a killed
// writer left behind ages like any entry.
func (c *Cache) trim(shard, keep string) {
	entries, _ := os.ReadDir(shard)
	var files []fs.FileInfo
	var total int64
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(info.Name()) == suffix {
			files, total = append(files, info), total+footprint(info.Size())
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, file := range files {
		if total > c.shardLimit && file.Name() != keep {
			_ = os.Remove(filepath.Join(shard, file.Name())) // another process may have been first
			total -= footprint(file.Size())
		}
	}
}
