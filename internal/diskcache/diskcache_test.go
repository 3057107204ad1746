package diskcache

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"
	"time"
)

func numbered(i int) Key { return NewKey("test", fmt.Append(nil, i)) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEntry(t *testing.T, c *Cache, key Key, want string) {
	t.Helper()
	if got, ok := c.Get(key); !ok || string(got) != want {
		t.Errorf("Get returned %q, %v; want %q", got, ok, want)
	}
}

func wantMiss(t *testing.T, c *Cache, key Key) {
	t.Helper()
	if got, ok := c.Get(key); ok {
		t.Errorf("Get returned %d bytes; want a miss", len(got))
	}
}

func diskUsage(t *testing.T, dir string) (total int64) {
	t.Helper()
	check(t, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += footprint(info.Size())
		}
		return err
	}))
	return total
}

func TestEntriesOutliveTheCache(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not", "yet")
	c := New(dir, 1<<20)
	wantMiss(t, c, numbered(1))
	c.Put(numbered(1), []byte("old"))
	c.Put(numbered(1), []byte("new"))
	c.Put(numbered(2), nil)

	c = New(dir, 1<<20)
	wantEntry(t, c, numbered(1), "new")
	wantEntry(t, c, numbered(2), "")
	wantMiss(t, c, numbered(3))
}

func TestEveryPartOfAKeyCounts(t *testing.T) {
	keys := []Key{
		NewKey("a"), NewKey("b"), NewKey("a", nil), NewKey("a", []byte("xy")), NewKey("ax", []byte("y")),
		NewKey("a", []byte("x"), []byte("y")), NewKey("a", []byte("y"), []byte("x")),
	}
	defer func(own func() string) { version = own }(version)
	version = func() string { return "v9.9.9" }
	seen := map[Key]int{}
	for i, key := range append(keys, NewKey("a")) {
		if j, ok := seen[key]; ok {
			t.Errorf("keys %d and %d are equal", j, i)
		}
		seen[key] = i
	}
}

func TestVersionIsWefts(t *testing.T) {
	const path = "github.com/weft-gpu/weft"
	user, other := debug.Module{Path: "example.com/user", Version: "v7.0.0"}, &debug.Module{Path: "example.com/other", Version: "v8.0.0"}
	for want, info := range map[string]*debug.BuildInfo{
		"v1.0.0": {Main: debug.Module{Path: path, Version: "v1.0.0"}, Deps: []*debug.Module{other}},
		"v1.1.0": {Main: user, Deps: []*debug.Module{other, {Path: path, Version: "v1.1.0"}}},
		"v1.2.0": {Main: user, Deps: []*debug.Module{{Path: path, Version: "v1.1.0", Replace: &debug.Module{Version: "v1.2.0"}}}},
	} {
		if got := versionIn(info); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestDamageIsAMissThatPutRepairs(t *testing.T) {
	c, key := New(t.TempDir(), 1<<20), numbered(1)
	c.Put(key, []byte("value"))
	c.Put(numbered(2), []byte("other"))
	whole, err := os.ReadFile(c.path(key))
	check(t, err)
	other, err := os.ReadFile(c.path(numbered(2)))
	check(t, err)

	damaged := [][]byte{other, append(bytes.Clone(whole), 0), make([]byte, len(whole)), make([]byte, 1<<20)}
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 1
		damaged = append(damaged, flipped, whole[:i])
	}
	for _, contents := range damaged {
		check(t, os.WriteFile(c.path(key), contents, 0o600))
		wantMiss(t, c, key)
		c.Put(key, []byte("value"))
		wantEntry(t, c, key, "value")
	}
}

func TestSizeIsBounded(t *testing.T) {
	const limit = 256 << 10
	dir := t.TempDir()
	c := New(dir, limit)
	for i := range 300 {
		value := strings.Repeat("x", i*40)
		c.Put(numbered(i), []byte(value))
		wantEntry(t, c, numbered(i), value)
	}
	c.Put(numbered(-1), make([]byte, limit))
	wantMiss(t, c, numbered(-1))
	if used := diskUsage(t, dir); used > limit || used < limit/4 {
		t.Errorf("the cache holds %d bytes with a limit of %d", used, limit)
	}
}

func TestEvictionTakesTheLeastRecentlyUsed(t *testing.T) {
	c := New(t.TempDir(), shards*3*footprint(1))
	used, unused, fresh := Key{0, 1}, Key{0, 2}, []Key{{0, 3}, {0, 4}}
	c.Put(used, []byte("used"))
	c.Put(unused, []byte("unused"))
	shard := filepath.Dir(c.path(used))
	abandoned, foreign := filepath.Join(shard, "partial-1"+suffix), filepath.Join(shard, "notes.txt")
	check(t, os.WriteFile(abandoned, []byte("x"), 0o600))
	check(t, os.WriteFile(foreign, []byte("x"), 0o600))
	for i, path := range []string{foreign, c.path(used), c.path(unused), abandoned} {
		check(t, os.Chtimes(path, time.Time{}, time.Date(2020, 1, 1+i, 0, 0, 0, 0, time.UTC)))
	}

	wantEntry(t, c, used, "used")
	for _, key := range fresh {
		c.Put(key, []byte("fresh"))
	}
	wantEntry(t, c, used, "used")
	wantEntry(t, c, fresh[0], "fresh")
	wantMiss(t, c, unused)
	if _, err := os.Stat(abandoned); err == nil {
		t.Error("a killed writer's file was kept")
	}
	if _, err := os.Stat(foreign); err != nil {
		t.Errorf("a file that is not the cache's: %v", err)
	}
}

func TestUnwritableDirectory(t *testing.T) {
	// Unlike permissions, these stop root too.
	file := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(file, nil, 0o600))
	blocked := New(t.TempDir(), 1<<20)
	check(t, os.MkdirAll(filepath.Join(blocked.path(numbered(1)), "in the way"), 0o700))
	for _, c := range []*Cache{nil, New(filepath.Join(file, "weft"), 1<<20), blocked} {
		c.Put(numbered(1), []byte("value"))
		wantMiss(t, c, numbered(1))
	}
	if used := diskUsage(t, blocked.dir); used != 0 {
		t.Errorf("a failed Put left %d bytes", used)
	}
}

func TestReadOnlyDirectoryStillHits(t *testing.T) {
	c, key := New(t.TempDir(), 1<<20), numbered(1)
	c.Put(key, []byte("value"))
	shard := filepath.Dir(c.path(key))
	check(t, os.Chmod(c.path(key), 0o400))
	check(t, os.Chmod(shard, 0o500))
	defer func() { check(t, os.Chmod(shard, 0o700)) }()
	c.Put(key, []byte("value"))
	wantEntry(t, c, key, "value")
}

// Each process rewrites, reads and evicts the same few entries.
func TestConcurrentProcesses(t *testing.T) {
	const variable, limit = "DISKCACHE_TEST_DIR", shards * 32 << 10
	if dir := os.Getenv(variable); dir != "" {
		c := New(dir, limit)
		for i := range 600 {
			n := byte(i % 5)
			c.Put(Key{0, n}, bytes.Repeat([]byte{n}, 8000+i))
			for n := range byte(5) {
				if got, ok := c.Get(Key{0, n}); ok && (len(got) < 8000 || bytes.Count(got, []byte{n}) != len(got)) {
					t.Fatalf("entry %d has %d bytes, or another's", n, len(got))
				}
			}
		}
		return
	}
	dir := t.TempDir()
	var processes [4]*exec.Cmd
	for i := range processes {
		p := exec.Command(os.Args[0], "-test.run=^TestConcurrentProcesses$")
		p.Env, p.Stdout = append(os.Environ(), variable+"="+dir), new(bytes.Buffer)
		check(t, p.Start())
		processes[i] = p
	}
	for _, p := range processes {
		if err := p.Wait(); err != nil {
			t.Errorf("%v\n%s", err, p.Stdout)
		}
	}
	if used := diskUsage(t, dir); used == 0 || used > limit/shards {
		t.Errorf("the shard holds %d bytes with a limit of %d", used, limit/shards)
	}
}

func TestDefault(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct {
		dir, mib string
		want     *Cache
		err      string
	}{
		{dir: ""}, // this is a test
		{dir: "off"},
		{dir: dir, mib: "0"},
		{dir: dir, want: New(dir, defaultMiB<<20)},
		{dir: dir, mib: "3", want: New(dir, 3<<20)},
		{dir: dir, mib: "3G", err: "WEFT_CACHE_MIB"},
		{dir: "false", err: "absolute path"},
	} {
		t.Setenv("WEFT_CACHE", c.dir)
		t.Setenv("WEFT_CACHE_MIB", c.mib)
		got, err := Default()
		if fmt.Sprint(got) != fmt.Sprint(c.want) || (err == nil) != (c.err == "") || !strings.Contains(fmt.Sprint(err), c.err) {
			t.Errorf("%q, %q: got %v, %v; want %v, %q", c.dir, c.mib, got, err, c.want, c.err)
		}
	}
}

func TestOnlyTestsGoWithoutTheUsersCache(t *testing.T) {
	if !isTest("a/b.test", []string{"renamed"}) || !isTest("a/cmd", []string{"/tmp/cmd.test"}) || !isTest("a/cmd", []string{"cmd.test.exe"}) {
		t.Error("a test was taken for a program")
	}
	if isTest("a/cmd", []string{"cmd", "data.test"}) || isTest("", nil) {
		t.Error("a program was taken for a test")
	}
}
