package tokenizer

import "unicode/utf8"

// Stream decodes the tokens that continue a text, one at a time. What it returns is always
// valid UTF-8: it holds back the start of a character, and gives U+FFFD for each stray byte.
type Stream struct {
	tokenizer *Tokenizer
	pending   string
}

// NewStream starts a stream.
func (t *Tokenizer) NewStream() *Stream { return &Stream{tokenizer: t} }

// Next returns the text that a token completes. Special tokens have none.
func (s *Stream) Next(id int) string {
	text := s.pending + s.tokenizer.piece(id)
	whole := 0
	for utf8.FullRuneInString(text[whole:]) {
		_, size := utf8.DecodeRuneInString(text[whole:])
		whole += size
	}
	s.pending = text[whole:]
	return string([]rune(text[:whole]))
}

// Flush ends the text, and returns what stands for a character that was left unfinished.
func (s *Stream) Flush() string {
	text := string([]rune(s.pending))
	s.pending = ""
	return text
}
