// Package source cuts a Go file into its top-level declarations by tokens alone.
// The generator and the running program both use it, so they agree on what counts
// as an edit, and a user's binary needs no parser.
package source

import (
	"crypto/sha256"
	"fmt"
	"go/scanner"
	"go/token"
	"slices"
	"sort"
	"strings"
)

// Token is a token's text and place.
type Token struct {
	Text              string
	Offset, Line, Col int
	kind              token.Token
}

// Decl is a function, an import, a type, a var or a const. A group of constants
// is one Decl, because they depend on each other through iota; other groups are
// one for each member.
type Decl struct {
	// Key is "f" or "T.m" for a function, the first name declared for the others,
	// and `import "path"` for an import.
	Key        string
	Tokens     []Token
	directives []string
}

// Hash changes when a token or a //weft: directive does.
func (d *Decl) Hash() string {
	h := sha256.New()
	for _, text := range d.directives {
		fmt.Fprintln(h, strings.Fields(text))
	}
	for _, t := range d.Tokens {
		fmt.Fprintf(h, "%d %s", len(t.Text), t.Text)
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:8])
}

// TokenAt returns the index of the token at or before a byte offset, or -1.
func (d *Decl) TokenAt(offset int) int {
	return sort.Search(len(d.Tokens), func(i int) bool { return d.Tokens[i].Offset > offset }) - 1
}

// Lines returns the first and last line.
func (d *Decl) Lines() [2]int { return [2]int{d.Tokens[0].Line, d.Tokens[len(d.Tokens)-1].Line} }

// Split returns the declarations of a file that compiles.
func Split(src []byte) (decls []*Decl) {
	for _, tokens := range statements(scan(src)) {
		var directives []string
		tokens = slices.DeleteFunc(tokens, func(t Token) bool {
			if t.kind == token.COMMENT {
				directives = append(directives, t.Text)
			}
			return t.kind == token.COMMENT
		})
		if len(tokens) < 2 {
			continue
		}
		keyword, specs := tokens[0].kind, [][]Token{tokens[1:]}
		if keyword == token.FUNC {
			decls = append(decls, &Decl{Key: funcKey(tokens), Tokens: tokens, directives: directives})
			continue
		}
		if tokens[1].kind == token.LPAREN && len(tokens) > 2 {
			if specs[0] = tokens[2 : len(tokens)-1]; keyword != token.CONST {
				specs = statements(specs[0])
			}
		}
		for _, spec := range specs {
			if len(spec) > 0 && keyword != token.PACKAGE {
				decls = append(decls, &Decl{Key: specKey(keyword, spec), Tokens: spec})
			}
		}
	}
	return decls
}

// scan drops comments other than directives, and the commas and semicolons that
// only line breaks call for.
func scan(src []byte) (tokens []Token) {
	file := token.NewFileSet().AddFile("", -1, len(src))
	var s scanner.Scanner
	s.Init(file, src, nil, scanner.ScanComments)
	for {
		pos, kind, text := s.Scan()
		switch {
		case kind == token.EOF:
			return tokens
		case kind == token.COMMENT && !strings.HasPrefix(text, "//weft:"):
			continue
		case text == "" || kind == token.SEMICOLON:
			text = kind.String()
		}
		if n := len(tokens) - 1; nesting(kind) < 0 && n >= 0 && (tokens[n].kind == token.COMMA || tokens[n].kind == token.SEMICOLON) {
			tokens = tokens[:n]
		}
		at := file.PositionFor(pos, false)
		tokens = append(tokens, Token{text, at.Offset, at.Line, at.Column, kind})
	}
}

func nesting(kind token.Token) int {
	switch kind {
	case token.LPAREN, token.LBRACE, token.LBRACK:
		return 1
	case token.RPAREN, token.RBRACE, token.RBRACK:
		return -1
	}
	return 0
}

// statements splits tokens at semicolons outside brackets.
func statements(tokens []Token) (all [][]Token) {
	depth, start := 0, 0
	for i, t := range tokens {
		if depth += nesting(t.kind); depth == 0 && t.kind == token.SEMICOLON {
			all, start = append(all, tokens[start:i]), i+1
		}
	}
	return append(all, tokens[start:])
}

func funcKey(tokens []Token) string {
	if tokens[1].kind != token.LPAREN {
		return tokens[1].Text
	}
	receiver, depth, inBrackets := "", 0, false
	for _, t := range tokens[1:] {
		depth += nesting(t.kind)
		inBrackets = inBrackets || t.kind == token.LBRACK
		switch {
		case t.kind != token.IDENT:
		case depth == 0:
			return receiver + "." + t.Text
		case !inBrackets:
			receiver = t.Text
		}
	}
	return receiver
}

func specKey(keyword token.Token, spec []Token) string {
	if keyword == token.IMPORT {
		return "import " + spec[len(spec)-1].Text
	}
	return spec[0].Text
}
