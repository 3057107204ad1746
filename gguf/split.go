package gguf

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// part is a file's place in a split model. A whole model is part 0 of 1.
type part struct{ index, count int }

func partOf(f *File) (part, error) {
	index, indexErr := GetOr(f.Metadata, "split.no", 0)
	count, countErr := GetOr(f.Metadata, "split.count", 1)
	return part{index, max(count, 1)}, cmp.Or(indexErr, countErr) // merging parts leaves a count of 0
}

func (p part) suffix() string { return fmt.Sprintf("-%05d-of-%05d.gguf", p.index+1, p.count) }

func (p part) String() string { return fmt.Sprintf("part %d of %d", p.index+1, p.count) }

// joinParts takes over given, and returns the whole model that it belongs to.
func joinParts(given *File, path string) (*File, error) {
	p, err := partOf(given)
	if err == nil && p.count == 1 {
		return given, nil
	}
	if err := cmp.Or(err, given.Close()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	stem, named := strings.CutSuffix(path, p.suffix())
	if !named {
		return nil, fmt.Errorf("%s is %v, so its name must end in %s", path, p, p.suffix())
	}
	whole := &File{byName: map[string]int{}}
	if err := whole.addParts(stem, p.count); err != nil {
		return nil, errors.Join(err, whole.Close())
	}
	return whole, nil
}

func (f *File) addParts(stem string, count int) error {
	for index := range count {
		p := part{index, count}
		if err := f.addPart(stem+p.suffix(), p); err != nil {
			return fmt.Errorf("%v: %w", p, err)
		}
	}
	want, err := GetOr(f.Metadata, "split.tensors.count", len(f.Tensors))
	if err == nil && want != len(f.Tensors) {
		return fmt.Errorf("the parts of %s hold %d tensors, and the first says %d", stem, len(f.Tensors), want)
	}
	return err
}

func (f *File) addPart(path string, want part) error {
	next, err := openPart(path)
	if err != nil {
		return err
	}
	f.mappings = append(f.mappings, next.mappings...)
	if got, err := partOf(next); err != nil || got != want {
		return cmp.Or(err, fmt.Errorf("%s says that it is %v", path, got))
	}
	if want.index == 0 {
		f.Version, f.Metadata = next.Version, next.Metadata
	}
	for _, t := range next.Tensors {
		if err := f.add(t); err != nil {
			return err
		}
	}
	return nil
}
