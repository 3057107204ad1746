package npy

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/weft-gpu/weft/tensor/internal/stored"
)

// header is a Python dictionary in the file.
type header struct {
	descr   string
	fortran bool
	shape   []int
}

// String writes a header for row-major data.
func (h header) String() string {
	sizes := strings.ReplaceAll(strings.Trim(fmt.Sprint(h.shape), "[]"), " ", ", ")
	if len(h.shape) == 1 {
		sizes += ","
	}
	return fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", h.descr, sizes)
}

func parseHeader(text string) (h header, err error) {
	p, seen := parser{rest: text}, map[string]bool{}
	p.list("{", "}", func() {
		key := p.quoted()
		p.expect(":")
		switch {
		case seen[key]:
			p.fail(fmt.Errorf("the header has %.40q twice", key))
		case key == "descr" && p.accept("["):
			p.fail(errors.New("structured dtypes are not supported"))
		case key == "descr":
			h.descr = p.quoted()
		case key == "fortran_order":
			h.fortran = p.boolean()
		case key == "shape":
			h.shape = p.sizes()
		default:
			p.fail(fmt.Errorf("the header has an unknown key %.40q", key))
		}
		seen[key] = true
	})
	if p.skipSpace(); p.rest != "" {
		p.missing("its end")
	}
	for _, key := range []string{"descr", "fortran_order", "shape"} {
		if !seen[key] {
			p.fail(fmt.Errorf("the header lacks %q", key))
		}
	}
	return h, p.err
}

// parser reads the few Python literals that a header needs, and keeps its first error.
type parser struct {
	rest string
	err  error
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *parser) missing(what string) {
	p.fail(fmt.Errorf("the header is damaged: expected %s at %.20q", what, p.rest))
}

func (p *parser) skipSpace() { p.rest = strings.TrimLeft(p.rest, " \t\r\n") }

func (p *parser) accept(token string) (found bool) {
	p.skipSpace()
	p.rest, found = strings.CutPrefix(p.rest, token)
	return found
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.missing(strconv.Quote(token))
	}
}

// list reads items between brackets. The last one's comma is optional.
func (p *parser) list(open, end string, item func()) {
	p.expect(open)
	for p.err == nil && !p.accept(end) {
		if item(); !p.accept(",") {
			p.expect(end)
			return
		}
	}
}

func (p *parser) quoted() string {
	for _, quote := range []string{"'", `"`} {
		if p.accept(quote) {
			if text, rest, closed := strings.Cut(p.rest, quote); closed {
				p.rest = rest
				return text
			}
			break
		}
	}
	p.missing("a string")
	return ""
}

func (p *parser) boolean() bool {
	if p.accept("True") {
		return true
	}
	if !p.accept("False") {
		p.missing("True or False")
	}
	return false
}

func (p *parser) sizes() []int {
	shape := []int{}
	p.list("(", ")", func() {
		after := strings.TrimLeft(p.rest, "0123456789")
		n, err := strconv.Atoi(p.rest[:len(p.rest)-len(after)])
		if err != nil {
			p.missing("a size")
		} else if len(shape) == stored.MaxAxes {
			p.fail(fmt.Errorf("the shape has over %d axes", stored.MaxAxes))
		}
		shape, p.rest = append(shape, n), strings.TrimPrefix(after, "L") // as Python 2 wrote them
	})
	return shape
}
